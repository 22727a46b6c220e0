#include "kernel/outline.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/declaration.h"
#include "kernel/string_set.h"

/* Past these the outline is uncertain. */
enum {
    MAX_NESTING = 64,
    MAX_PREFIX_BYTES = 1024
};

typedef struct scope {
    size_t outer_prefix_size;
    bool is_namespace; /* rather than extern "C" */
} scope;

/* What is known of the current statement, for finding a typedef or alias of a <stdint.h> name. */
typedef struct alias_watch {
    jt_token last, before_last;
    bool in_typedef;
    size_t brackets;
} alias_watch;

typedef struct scanner {
    jt_outline *out;
    jt_lexer lexer;

    jt_token *head; /* the current declaration, so far */
    size_t head_count, head_capacity;
    size_t head_parentheses;
    size_t first_conditional; /* the first of its tokens under an #if, or SIZE_MAX */
    size_t body_depth;        /* braces that are open in a function, a class or an initialiser */

    scope scopes[MAX_NESTING];
    size_t scope_count;
    jt_text prefix; /* "a::b::" */

    size_t depth_at_if[MAX_NESTING];
    size_t if_count;

    jt_string_set kernels, templates;
    jt_string_set macros, name_parts; /* no word may be in both */
    alias_watch aliases;
    jt_text spelling;
    bool out_of_memory;
} scanner;

static void require(scanner *scan, bool condition)
{
    scan->out->certain &= condition;
}

/* Valid until the next call. */
static const char *spell(scanner *scan, jt_token token)
{
    jt_text_truncate(&scan->spelling, 0);
    jt_token_spell(token, &scan->spelling);
    return jt_text_string(&scan->spelling);
}

static bool is_stdint_name(const char *name)
{
    static const char *const endings[] = {"8_t", "16_t", "32_t", "64_t", "ptr_t", "max_t"};
    static const char *const stems[] = {"int", "int_least", "int_fast"};
    for (size_t i = 0; i < JT_COUNT(stems); i++) {
        const char *rest = jt_after(name + (*name == 'u'), stems[i]);
        for (size_t j = 0; rest && j < JT_COUNT(endings); j++)
            if (strcmp(rest, endings[j]) == 0)
                return true;
    }
    return strcmp(name, "ulong") == 0;
}

static void watch_aliases(scanner *scan, jt_token token)
{
    static const char *const openers[] = {"(", "<", NULL}, *const closers[] = {")", ">", NULL};
    static const char *const name_enders[] = {";", ",", "__attribute__", NULL};
    alias_watch *watch = &scan->aliases;
    bool last_is_new_name =
        (watch->in_typedef && !watch->brackets && jt_token_is_any(token, name_enders)) ||
        (jt_token_is(token, "=") && jt_token_is(watch->before_last, "using"));
    if (last_is_new_name && is_stdint_name(spell(scan, watch->last)))
        scan->out->defines_stdint = true;

    if (jt_token_is(token, "typedef") || jt_token_is(token, ";")) {
        watch->in_typedef = token.kind == JT_TOKEN_WORD;
        watch->brackets = 0;
    } else if (watch->in_typedef) {
        watch->brackets += jt_token_is_any(token, openers);
        watch->brackets -= watch->brackets && jt_token_is_any(token, closers);
    }
    watch->before_last = watch->last;
    watch->last = token;
}

/* A macro that can make a kernel, or open or close a scope, hides the source's structure. */
static void read_macro(scanner *scan)
{
    ptrdiff_t braces = 0;
    jt_token token = jt_lexer_next(&scan->lexer);
    const char *name = spell(scan, token);
    require(scan, !jt_string_set_has(&scan->name_parts, name));
    jt_string_set_add(&scan->macros, name);
    for (; scan->lexer.in_directive; token = jt_lexer_next(&scan->lexer)) {
        braces += jt_token_is(token, "{") - jt_token_is(token, "}");
        require(scan, braces >= 0 && !jt_token_is(token, "__global__") &&
                          !jt_token_is(token, "namespace"));
    }
    require(scan, braces == 0);
}

/* All branches are read one after another, which is right only if each closes its own braces. */
static void end_branch(scanner *scan)
{
    require(scan, scan->if_count >= 1 && scan->if_count <= MAX_NESTING &&
                      scan->depth_at_if[scan->if_count - 1] == scan->body_depth);
}

static void read_directive(scanner *scan)
{
    static const char *const ifs[] = {"if", "ifdef", "ifndef", NULL};
    static const char *const elses[] = {"else", "elif", "elifdef", "elifndef", NULL};
    jt_token name = jt_lexer_next(&scan->lexer);
    if (jt_token_is(name, "define")) {
        read_macro(scan);
    } else if (jt_token_is_any(name, ifs)) {
        if (scan->if_count < MAX_NESTING)
            scan->depth_at_if[scan->if_count] = scan->body_depth;
        scan->if_count++;
    } else if (jt_token_is_any(name, elses)) {
        end_branch(scan);
    } else if (jt_token_is(name, "endif")) {
        end_branch(scan);
        scan->if_count -= scan->if_count > 0;
    }
    while (scan->lexer.in_directive)
        jt_lexer_next(&scan->lexer);
}

static void append_name(scanner *scan, const jt_declaration *declaration, jt_text *out)
{
    for (size_t i = declaration->name_start; i < declaration->name_end; i++) {
        const char *part = spell(scan, scan->head[i]);
        require(scan, !jt_string_set_has(&scan->macros, part));
        jt_string_set_add(&scan->name_parts, part);
        jt_text_add(out, part);
    }
}

static void add_kernel(scanner *scan, const jt_declaration *declaration)
{
    jt_text text = {0};
    jt_text_add(&text, jt_text_string(&scan->prefix));
    append_name(scan, declaration, &text);
    const char *name = jt_text_string(&text);
    require(scan, !jt_string_set_has(&scan->kernels, name));
    if (declaration->kind == JT_DECLARATION_TEMPLATE) {
        jt_string_set_add(&scan->templates, name);
    } else {
        require(scan, !jt_string_set_has(&scan->templates, name));
        if (jt_string_set_add(&scan->kernels, name))
            jt_strings_add(&scan->out->kernels, name);
    }
    scan->out_of_memory |= text.failed;
    jt_text_free(&text);
}

/* False if it is too deep or too long to follow. */
static bool open_scope(scanner *scan, const jt_declaration *declaration)
{
    scope opened = {scan->prefix.size, declaration->kind == JT_DECLARATION_NAMESPACE};
    append_name(scan, declaration, &scan->prefix);
    if (scan->prefix.size > opened.outer_prefix_size)
        jt_text_add(&scan->prefix, "::");
    if (scan->scope_count == MAX_NESTING || scan->prefix.size > MAX_PREFIX_BYTES) {
        jt_text_truncate(&scan->prefix, opened.outer_prefix_size);
        return false;
    }
    require(scan, !opened.is_namespace || (scan->first_conditional == SIZE_MAX && !scan->if_count));
    scan->scopes[scan->scope_count++] = opened;
    return true;
}

static void close_scope(scanner *scan)
{
    require(scan, scan->scope_count > 0);
    if (!scan->scope_count)
        return;
    scope closed = scan->scopes[--scan->scope_count];
    require(scan, !closed.is_namespace || !scan->if_count);
    jt_text_truncate(&scan->prefix, closed.outer_prefix_size);
}

static void end_declaration(scanner *scan, bool has_body)
{
    jt_declaration declaration = jt_declaration_read(scan->head, scan->head_count);
    scan->out->has_templates |= declaration.has_template;
    switch (declaration.kind) {
    case JT_DECLARATION_LINKAGE:
    case JT_DECLARATION_NAMESPACE:
        if (has_body && open_scope(scan, &declaration))
            has_body = false;
        break;
    case JT_DECLARATION_KERNEL:
    case JT_DECLARATION_TEMPLATE:
        require(scan, has_body || declaration.kind == JT_DECLARATION_TEMPLATE);
        require(scan, scan->first_conditional >= declaration.name_end);
        add_kernel(scan, &declaration);
        break;
    case JT_DECLARATION_INSTANCE:
        require(scan, scan->first_conditional == SIZE_MAX);
        break;
    case JT_DECLARATION_UNUSUAL:
        require(scan, false);
        break;
    case JT_DECLARATION_OTHER:
        break;
    }
    scan->body_depth = has_body;
    scan->head_count = 0;
    scan->first_conditional = SIZE_MAX;
}

static void extend_head(scanner *scan, jt_token token)
{
    if (scan->head_count == scan->head_capacity) {
        size_t capacity = 2 * scan->head_capacity + 64;
        jt_token *head = reallocarray(scan->head, capacity, sizeof *head);
        if (!head) {
            scan->out_of_memory = true;
            return;
        }
        scan->head = head;
        scan->head_capacity = capacity;
    }
    if (scan->if_count && scan->first_conditional == SIZE_MAX)
        scan->first_conditional = scan->head_count;
    scan->head[scan->head_count++] = token;
    scan->head_parentheses += jt_token_is(token, "(");
    scan->head_parentheses -= scan->head_parentheses && jt_token_is(token, ")");
}

static void read_code(scanner *scan, jt_token token)
{
    bool opens = jt_token_is(token, "{"), closes = jt_token_is(token, "}");
    if (scan->body_depth) {
        require(scan, !jt_token_is(token, "__global__"));
        scan->body_depth += opens;
        scan->body_depth -= closes;
    } else if (scan->head_parentheses || !(opens || closes || jt_token_is(token, ";"))) {
        extend_head(scan, token);
    } else {
        end_declaration(scan, opens);
        if (closes)
            close_scope(scan);
    }
}

jt_status jt_outline_scan(const char *text, jt_outline *out, jt_error **err)
{
    *out = (jt_outline){.certain = true};
    jt_token none = {JT_TOKEN_END, text, text};
    scanner scan = {.out = out,
                    .lexer = jt_lexer_start(text, strlen(text)),
                    .first_conditional = SIZE_MAX,
                    .aliases = {.last = none, .before_last = none}};
    for (jt_token token; (token = jt_lexer_next(&scan.lexer)).kind != JT_TOKEN_END;) {
        if (token.kind == JT_TOKEN_DIRECTIVE) {
            read_directive(&scan);
        } else {
            watch_aliases(&scan, token);
            read_code(&scan, token);
        }
    }
    require(&scan, !scan.lexer.doubtful && !scan.body_depth && !scan.head_parentheses &&
                       !scan.scope_count && !scan.if_count);
    end_declaration(&scan, false);

    bool failed = scan.out_of_memory || scan.prefix.failed || scan.spelling.failed ||
                  scan.macros.failed || scan.name_parts.failed || scan.kernels.failed ||
                  scan.templates.failed || out->kernels.failed;
    free(scan.head);
    jt_text_free(&scan.prefix);
    jt_text_free(&scan.spelling);
    jt_string_set_free(&scan.macros);
    jt_string_set_free(&scan.name_parts);
    jt_string_set_free(&scan.kernels);
    jt_string_set_free(&scan.templates);
    if (!failed)
        return JT_OK;
    jt_outline_free(out);
    return jt_no_memory(err);
}

void jt_outline_free(jt_outline *outline)
{
    if (!outline)
        return;
    jt_strings_free(&outline->kernels);
    *outline = (jt_outline){0};
}
