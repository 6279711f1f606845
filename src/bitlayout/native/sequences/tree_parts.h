/* The readers of a tree's parts. Each gives 0, with an exception, for what is not sound. With the GIL. */
#ifndef BITLAYOUT_TREE_PARTS_H
#define BITLAYOUT_TREE_PARTS_H

#include "records/operands.h"
#include "records/plan_parts.h"
#include "tree.h"

/* read_tree.c. It fills a zeroed tree. Free that in either case. */
int tree_read(Tree *tree, PyObject *args);
void tree_free(Tree *tree);

/* read_nodes.c */
int read_node(Tree *tree, Node *node, PyObject *spec);
void free_node(Node *node);
/* Makes a node the child of another, or of a step. None has two owners. */
int adopt(Tree *tree, Py_ssize_t index, const Node **child);
/* None leaves it NULL. */
int read_any_term(Term **term, PyObject *spec);
void free_any_term(Term *term);

#endif
