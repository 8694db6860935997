/* Intrusive, circular, doubly linked lists. A node that is in no list points at itself. */
#pragma once

#include "providers-glue/base.h"

struct wf_list {
    struct wf_list *next, *previous;
};

#define WF_LIST_EMPTY(name)                                                                                            \
    {                                                                                                                  \
        &(name), &(name)                                                                                               \
    }

/* The body may remove `node`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `node` is the name of a variable.
#define WF_LIST_EACH(node, list)                                                                                       \
    for (struct wf_list *node = (list)->next, *node##_after = (node)->next; (node) != (list);                          \
         (node) = node##_after, node##_after = (node)->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void wf_list_init(struct wf_list *list)
{
    list->next = list->previous = list;
}

static inline bool wf_list_is_empty(const struct wf_list *list)
{
    return list->next == list;
}

static inline void wf_list_append(struct wf_list *list, struct wf_list *node)
{
    node->next = list;
    node->previous = list->previous;
    list->previous->next = node;
    list->previous = node;
}

static inline void wf_list_remove(struct wf_list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    wf_list_init(node);
}

/* Of a list that is not empty. */
static inline struct wf_list *wf_list_take_first(struct wf_list *list)
{
    struct wf_list *node = list->next;
    list->next = node->next;
    list->next->previous = list;
    wf_list_init(node);
    return node;
}
