/* Lock-free singly linked lists whose nodes are never removed one at a time. */
#ifndef REBLAS_BASE_ATOMIC_LIST_H
#define REBLAS_BASE_ATOMIC_LIST_H

#include <stdatomic.h>

/* Inserts `node` at the front of the list, and evaluates to the previous first node. `head` points
 * to the list's atomic first pointer. */
#define ATOMIC_LIST_PUSH(head, node)                                                               \
    __extension__({                                                                                \
        __typeof__((node)->next) previous_head = atomic_load(head);                                \
        do                                                                                         \
            (node)->next = previous_head;                                                          \
        while (!atomic_compare_exchange_weak(head, &previous_head, node));                         \
        previous_head;                                                                             \
    })

#endif
