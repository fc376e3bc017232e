/* Speaks mlcanon's line protocol for an adapter in C99. There is nothing to edit here. */
#include "mlcanon.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A JSON value. `kind` is '{', '[', '"', or '0' for a number or a literal. */
typedef struct json {
    char kind;
    const char *key, *text;
    double number;
    size_t count;
    struct json *first, *next;
} json;

typedef struct output {
    const char *name;
    int listed;
    mlc_array array;
    struct output *next, *next_item;
} output;

typedef union block {
    union block *next;
    long double alignment;
} block;

/* The current case. */
static block *memory;
static const json *inputs;
static output *outputs;
static const char *refusal, *reason;

static void fail(const char *problem, const char *detail) {
    fprintf(stderr, "mlcanon.c: %s%s\n", problem, detail);
    exit(2);
}

void *mlc_alloc(size_t count, size_t size) {
    int fits = size == 0 || count <= ((size_t)-1 - sizeof(block)) / size;
    block *head = fits ? (block *)calloc(1, sizeof(block) + count * size) : NULL;
    if (!head) fail("out of memory", "");
    head->next = memory;
    memory = head;
    return head + 1;
}

static void release(void) {
    while (memory) {
        block *next = memory->next;
        free(memory);
        memory = next;
    }
}

static const char *copy(const char *text) {
    return text ? strcpy((char *)mlc_alloc(strlen(text) + 1, 1), text) : NULL;
}

/* Reading */

static char *read_line(void) {
    size_t length = 0, room = 4096;
    char *line = (char *)mlc_alloc(room, 1);
    int c;
    while ((c = getchar()) != EOF && c != '\n') {
        if (length + 1 == room) line = (char *)memcpy(mlc_alloc(room *= 2, 1), line, length);
        line[length++] = (char)c;
    }
    return c == EOF && length == 0 ? NULL : line;
}

static int accept_mark(char **at, char mark) {
    *at += strspn(*at, " \t\r");
    if (**at != mark) return 0;
    ++*at;
    return 1;
}

static void expect_mark(char **at, char mark) {
    if (!accept_mark(at, mark)) fail("the request is not JSON at: ", *at);
}

static unsigned long read_hex(char **at) {
    char digits[5] = {0};
    if (strspn(*at, "0123456789abcdefABCDEF") < 4) fail("the request is not JSON at: ", *at);
    memcpy(digits, *at, 4);
    *at += 4;
    return strtoul(digits, NULL, 16);
}

/* Starts after the opening quote. No escape is shorter than its UTF-8, so this decodes in place. */
static const char *read_text(char **at) {
    static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    char *text = *at, *end = text, c;
    while ((c = *(*at)++) != '"') {
        if (c == '\0' || (c == '\\' && **at == '\0')) fail("the request ends inside a string", "");
        if (c != '\\') {
            *end++ = c;
        } else if (strchr(escapes, **at)) {
            *end++ = escaped[strchr(escapes, *(*at)++) - escapes];
        } else {
            expect_mark(at, 'u');
            unsigned long code = read_hex(at);
            if (code >> 10 == 0xD800 >> 10 && strncmp(*at, "\\u", 2) == 0) {
                *at += 2;
                code = 0x10000 + ((code & 0x3FF) << 10) + (read_hex(at) & 0x3FF);
            }
            int more = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
            *end++ = (char)(leads[more] | code >> 6 * more);
            while (more--) *end++ = (char)(0x80 | (code >> 6 * more & 0x3F));
        }
    }
    *end = '\0';
    return text;
}

static json *read_json(char **at) {
    json *value = (json *)mlc_alloc(1, sizeof *value), **last = &value->first;
    if (accept_mark(at, '"')) {
        value->kind = '"';
        value->text = read_text(at);
    } else if (accept_mark(at, '[') || accept_mark(at, '{')) {
        value->kind = (*at)[-1];
        char close = value->kind == '[' ? ']' : '}';
        for (; !accept_mark(at, close); value->count++, last = &(*last)->next) {
            const char *key = NULL;
            if (value->count) expect_mark(at, ',');
            if (value->kind == '{') {
                expect_mark(at, '"');
                key = read_text(at);
                expect_mark(at, ':');
            }
            *last = read_json(at);
            (*last)->key = key;
        }
    } else {
        size_t length = strcspn(*at, ",]} \t\r");
        if (length == 0) fail("the request is not JSON at: ", *at);
        value->kind = '0';
        value->number = **at == 't' ? 1 : strtod(*at, NULL);
        *at += length;
    }
    return value;
}

static const json *find(const json *object, const char *key) {
    const json *member = object->kind == '{' ? object->first : NULL;
    while (member && strcmp(member->key, key) != 0) member = member->next;
    return member;
}

/* `kinds` are those that the member may have. */
static const json *require(const json *object, const char *key, const char *kinds) {
    const json *member = find(object, key);
    if (!member) fail("the request has nothing named ", key);
    if (!strchr(kinds, member->kind)) fail("the request has another kind of value for ", key);
    return member;
}

static double *flatten(const json *value, const mlc_array *array, size_t axis, double *next) {
    int is_missing = value->kind == '"' && strcmp(value->text, "NaN") == 0;
    if (axis == array->rank && (value->kind == '0' || is_missing)) {
        *next = is_missing ? (double)NAN : value->number;
        return next + 1;
    }
    if (axis == array->rank || value->kind != '[' || value->count != array->shape[axis])
        fail("an input is no rectangular array of numbers: read a list with mlc_item", "");
    for (value = value->first; value; value = value->next)
        next = flatten(value, array, axis + 1, next);
    return next;
}

static mlc_array new_array(size_t rank, const size_t *shape) {
    mlc_array array = {rank, {0}, 1, NULL};
    if (rank > MLC_MAX_RANK) fail("an array has too many axes", "");
    for (size_t axis = 0; axis < rank; axis++) array.size *= array.shape[axis] = shape[axis];
    array.data = (double *)mlc_alloc(array.size, sizeof(double));
    return array;
}

static mlc_array read_array(const json *value) {
    size_t rank = 0, shape[MLC_MAX_RANK] = {0};
    for (const json *part = value; part && part->kind == '[' && rank < MLC_MAX_RANK;
         part = part->first)
        shape[rank++] = part->count;
    mlc_array array = new_array(rank, shape);
    flatten(value, &array, 0, array.data);
    return array;
}

int mlc_given(const char *name) { return find(inputs, name) != NULL; }
mlc_array mlc_input(const char *name) { return read_array(require(inputs, name, "[0")); }
double mlc_number(const char *name) { return require(inputs, name, "0")->number; }
const char *mlc_word(const char *name) { return require(inputs, name, "\"")->text; }
size_t mlc_count(const char *name) { return require(inputs, name, "[")->count; }

mlc_array mlc_item(const char *name, size_t index) {
    if (index >= mlc_count(name)) fail("the index is past the end of ", name);
    const json *item = find(inputs, name)->first;
    while (index--) item = item->next;
    return read_array(item);
}

/* Answering */

static double *add_output(const char *name, int listed, size_t rank, const size_t *shape) {
    output **last = &outputs;
    if (outputs && !(name && outputs->name)) fail("a formula's value is its only output", "");
    while (*last && strcmp((*last)->name, name) != 0) last = &(*last)->next;
    if (*last && !(listed && (*last)->listed)) fail("an output is given twice: ", name);
    while (*last) last = &(*last)->next_item;
    *last = (output *)mlc_alloc(1, sizeof(output));
    (*last)->name = copy(name);
    (*last)->listed = listed;
    (*last)->array = new_array(rank, shape);
    return (*last)->array.data;
}

double *mlc_scalar(const char *name) { return add_output(name, 0, 0, NULL); }
double *mlc_vector(const char *name, size_t length) { return add_output(name, 0, 1, &length); }

double *mlc_matrix(const char *name, size_t rows, size_t columns) {
    size_t shape[] = {rows, columns};
    return add_output(name, 0, 2, shape);
}

double *mlc_tensor(const char *name, size_t rank, const size_t *shape) {
    return add_output(name, 0, rank, shape);
}

double *mlc_append(const char *name, size_t rank, const size_t *shape) {
    return add_output(name, 1, rank, shape);
}

void mlc_unsupported(const char *why) { refusal = "unsupported", reason = copy(why); }
void mlc_error(const char *what) { refusal = "error", reason = copy(what); }

/* Writing. Each message starts with a newline, to end any line that the library has left open. */

static void write_text(const char *before, const char *text) {
    printf("%s\"", before);
    for (; text && *text; text++) {
        unsigned char c = (unsigned char)*text;
        printf(c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
    }
    putchar('"');
}

static void write_names(const char *key, const char *const *names) {
    printf(",\"%s\":[", key);
    for (size_t i = 0; i < MLC_MAX_NAMES && names[i]; i++) write_text(i ? "," : "", names[i]);
    putchar(']');
}

static const double *write_array(const mlc_array *array, size_t axis, const double *next) {
    if (axis == array->rank) {
        if (isfinite(*next)) printf("%.17g", *next);
        else write_text("", isnan(*next) ? "NaN" : *next > 0 ? "Infinity" : "-Infinity");
        return next + 1;
    }
    putchar('[');
    for (size_t i = 0; i < array->shape[axis]; i++) {
        if (i) putchar(',');
        next = write_array(array, axis + 1, next);
    }
    putchar(']');
    return next;
}

static void write_answer(void) {
    printf(",\"answer\":%s", outputs->name ? "{" : "");
    for (const output *one = outputs; one; one = one->next) {
        if (one->name) write_text(one == outputs ? "" : ",", one->name), putchar(':');
        for (const output *item = one; item; item = item->next_item) {
            if (one->listed) putchar(item == one ? '[' : ',');
            write_array(&item->array, 0, item->array.data);
        }
        if (one->listed) putchar(']');
    }
    if (outputs->name) putchar('}');
}

static const char *label_of(const mlc_offer *offer) {
    return offer->label ? offer->label : "default";
}

static void greet(const char *name, const char *version, const mlc_offer *offers, size_t count) {
    write_text("\n{\"protocol\":1,\"large\":true,\"name\":", name);
    write_text(",\"version\":", version);
    printf(",\"implements\":[");
    for (size_t i = 0; i < count; i++) {
        write_text(i ? ",{\"id\":" : "{\"id\":", offers[i].id);
        write_text(",\"label\":", label_of(&offers[i]));
        write_names("inputs", offers[i].inputs);
        write_names("conventions", offers[i].conventions);
        if (offers[i].dtype) write_text(",\"dtype\":", offers[i].dtype);
        if (offers[i].tolerance != 0) printf(",\"tolerance\":%.17g", offers[i].tolerance);
        putchar('}');
    }
    puts("]}");
}

static void reply(const json *request, const mlc_offer *offers, size_t count) {
    const char *id = require(request, "id", "\"")->text;
    const char *label = require(request, "label", "\"")->text;
    size_t i = 0;
    while (i < count && (strcmp(offers[i].id, id) || strcmp(label_of(&offers[i]), label))) i++;
    if (i == count) fail("nothing is offered for ", id);
    inputs = require(request, "inputs", "{");
    outputs = NULL;
    refusal = NULL;
    offers[i].run();
    if (!refusal && !outputs) refusal = "malformed", reason = "the function gave no output";
    setlocale(LC_NUMERIC, "C"); /* the library may have chosen a decimal comma */
    printf("\n{\"request\":%.0f", require(request, "request", "0")->number);
    if (refusal) printf(",\"%s\"", refusal), write_text(":", reason);
    else write_answer();
    puts("}");
}

int mlc_serve(const char *name, const char *version, const mlc_offer *offers, size_t count) {
    setlocale(LC_NUMERIC, "C");
    greet(name, version, offers, count);
    for (char *line; fflush(stdout) == 0 && (line = read_line()); release())
        if (line[strspn(line, " \t\r")]) reply(read_json(&line), offers, count);
    release();
    return ferror(stdin) || ferror(stdout);
}
