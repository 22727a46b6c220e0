/* Splits C++ text into preprocessing tokens, in linear time and with no allocation. It expands
 * nothing, and accepts any bytes. */
#ifndef JT_KERNEL_LEXER_H
#define JT_KERNEL_LEXER_H

#include "base/text.h"

typedef enum jt_token_kind {
    JT_TOKEN_END,
    JT_TOKEN_WORD,
    JT_TOKEN_LITERAL,       /* a number, a character or a string */
    JT_TOKEN_SYMBOL,        /* one character, or one of :: -> << */
    JT_TOKEN_DIRECTIVE,     /* the # that starts one */
    JT_TOKEN_DIRECTIVE_END, /* follows every directive, even at the end of the text */
} jt_token_kind;

/* Points into the text, so it may hold line continuations. */
typedef struct jt_token {
    jt_token_kind kind;
    const char *start;
    const char *end;
} jt_token;

typedef struct jt_lexer {
    const char *next;
    const char *end;
    bool at_line_start;
    bool in_directive;
    bool doubtful; /* it met text that a compiler may split in another way */
} jt_lexer;

jt_lexer jt_lexer_start(const char *text, size_t size);
jt_token jt_lexer_next(jt_lexer *lexer);
/* If "name" or <name> comes next, appends the name and gives its opening character; else 0. */
char jt_lexer_header_name(jt_lexer *lexer, jt_text *name);

bool jt_token_is(jt_token token, const char *spelling);
/* `spellings` ends with NULL. */
bool jt_token_is_any(jt_token token, const char *const *spellings);
/* Appends the token without its line continuations. */
void jt_token_spell(jt_token token, jt_text *out);

#endif
