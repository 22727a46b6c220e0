/* Recognises the usual forms of a declaration at namespace scope. */
#ifndef JT_KERNEL_DECLARATION_H
#define JT_KERNEL_DECLARATION_H

#include "kernel/lexer.h"

typedef enum jt_declaration_kind {
    JT_DECLARATION_OTHER,     /* declares no kernel */
    JT_DECLARATION_UNUSUAL,   /* mentions __global__ in a form not known here */
    JT_DECLARATION_LINKAGE,   /* extern "C", with nothing after it */
    JT_DECLARATION_NAMESPACE, /* its name is empty if it is anonymous or inline */
    JT_DECLARATION_KERNEL,
    JT_DECLARATION_TEMPLATE, /* of a kernel */
    JT_DECLARATION_INSTANCE  /* an explicit instantiation or specialisation of one */
} jt_declaration_kind;

typedef struct jt_declaration {
    jt_declaration_kind kind;
    size_t name_start, name_end; /* a range of the tokens */
    bool has_template;           /* "template" comes before __global__, whatever the kind */
} jt_declaration;

/* `tokens` is what comes before the declaration's "{" or ";". */
jt_declaration jt_declaration_read(const jt_token *tokens, size_t count);

#endif
