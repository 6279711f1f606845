"""One web page that works offline: plans as data, and a script that runs them.

There is no build step. The exporter follows the `import` lines from `main.js` and joins the modules
into one, so no two may define the same top-level name.

Names, descriptions and the URL only ever reach the document as text. A content security policy
allows the page's own script and style sheet, by their hashes, and no request to anywhere.
"""
