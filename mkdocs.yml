# `make docs` gathers the pages in build/manual, laid out as in the repository, so that the same
# links work in both places.
site_name: bitlayout
docs_dir: build/manual
site_dir: build/site
strict: true
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [docs/table_bars.py]
exclude_docs: |
  docs/table_bars.py
  __pycache__/

theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}
extra_css: [docs/site.css]
markdown_extensions: [{toc: {permalink: true}}]

nav:
  - Home: README.md
  - Learn:
      - docs/tutorial.md
      - docs/guides/descriptors.md
      - docs/guides/protocols.md
      - docs/guides/captures.md
      - docs/guides/chips.md
      - docs/migrating.md
      - examples/README.md
  - Declare:
      - docs/schema.md
      - docs/orders.md
      - docs/values.md
      - docs/sequential.md
      - docs/expressions.md
      - docs/catalogs.md
  - Read and write:
      - docs/api.md
      - docs/commands.md
      - docs/files.md
      - docs/bulk.md
      - docs/rows.md
      - docs/libraries.md
      - docs/numeric.md
  - Captures and links:
      - docs/streams.md
      - docs/can.md
      - docs/pcap.md
      - docs/mavlink.md
      - docs/xtce.md
  - Registers:
      - docs/chips.md
      - docs/devices.md
      - docs/gdb.md
      - docs/dumps.md
  - Import:
      - docs/importing.md
      - docs/svd.md
      - docs/c.md
      - docs/tables.md
      - docs/kaitai.md
      - docs/systemrdl.md
      - docs/ipxact.md
  - Export:
      - docs/exporting.md
      - docs/drivers.md
      - docs/page.md
  - About:
      - docs/limits.md
      - docs/performance.md
      - CHANGELOG.md
  - Contribute:
      - docs/development.md
      - docs/architecture.md
      - benchmarks/README.md
