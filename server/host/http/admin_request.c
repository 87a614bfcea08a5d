// Reads the path and the body of a request to the admin API.
#include "base/text.h"
#include "host/http/internal.h"
#include <sodium.h>

// False for a bad escape or a zero, which would cut a name short.
static bool decode(const char *text, size_t size, bool plus_is_space, ls_buffer *out) {
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = plus_is_space && text[at] == '+' ? ' ' : (uint8_t)text[at];
        if (byte == '%') {
            if (size - at < 3 || sodium_hex2bin(&byte, 1, text + at + 1, 2, NULL, NULL, NULL) ||
                !byte)
                return false;
            at += 2;
        }
        ls_write_u8(out, byte);
    }
    ls_write_text(out, "");
    return true;
}

// `query` is at the "?", or at the end.
static const char *read_query(const char *query, ls_admin_path *path) {
    for (size_t size; *query++; query += size) {
        size = strcspn(query, "&");
        const char *name = ls_after_prefix(query, "room=");
        if (!name)
            continue;
        if (path->unused.data)
            return "`room` is in the query twice";
        ls_buffer_swap(&path->key, &path->unused);
        if (!decode(name, (size_t)(query + size - name), true, &path->key))
            return "the room's name has a bad % escape";
    }
    return NULL;
}

bool ls_admin_read_path(ls_http_connection *connection, ls_admin_path *path) {
    const ls_exchange *exchange = &connection->exchange;
    const char *target = exchange->target.size ? (const char *)exchange->target.data : NULL;
    const char *start = target ? target : exchange->path;
    start += strspn(start, "/");
    size_t size = strcspn(start, "?");
    if (size == strlen("admin/rooms") && ls_after_prefix(start, "admin/rooms"))
        return true;
    path->kind = LS_ADMIN_RELOAD;
    if (size == strlen("admin/reload") && ls_after_prefix(start, "admin/reload"))
        return true;
    const char *room = ls_after_prefix(start, "admin/rooms/");
    const char *key = room ? room : ls_after_prefix(start, "admin/matches/"), *end = start + size;
    const char *slash = key ? memrchr(key, '/', (size_t)(end - key)) : NULL;
    if (!slash) {
        ls_respond_error(
            connection, 404,
            "the path is /admin/rooms/NAME/ACTION, /admin/matches/ID/ACTION or /admin/reload");
        return false;
    }
    path->kind = room ? LS_ADMIN_ROOM : LS_ADMIN_MATCH;
    const char *fault = NULL;
    if (room && !target)
        fault = "a request that names a room may not be pipelined, or have a first line over 2 KiB";
    else if (!decode(key, (size_t)(slash - key), false, &path->key) ||
             !decode(slash + 1, (size_t)(end - slash - 1), false, &path->action))
        fault = "the path has a bad % escape";
    else if (room)
        fault = read_query(end, path);
    if (fault)
        ls_respond_error(connection, 400, "%s", fault);
    return !fault;
}

static const char *describe_fault(const json_error_t *fault) {
    enum json_error_code code = json_error_code(fault);
    return code == json_error_invalid_utf8             ? "is not UTF-8"
           : code == json_error_premature_end_of_input ? "ends before its JSON does"
           : code == json_error_end_of_input_expected  ? "goes on after its JSON"
           : code == json_error_duplicate_key          ? "repeats a key"
           : code == json_error_stack_overflow         ? "nests too deep"
           : code == json_error_null_character || code == json_error_null_byte_in_key
               ? "has a zero in a string"
           : code == json_error_numeric_overflow
               ? "has a number that is too large; write one above 2^63 - 1 as a string"
               : "is not valid JSON";
}

json_t *ls_admin_parse_body(ls_bytes text, ls_error *error) {
    size_t mark = ls_utf8_mark_size(text.data, text.size);
    if (mark)
        text = (ls_bytes){text.data + mark, text.size - mark};
    json_error_t fault = {0};
    json_t *body = text.size ? json_loadb((const char *)text.data, text.size,
                                          JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault)
                             : json_object();
    if (json_is_object(body))
        return body;
    if (body)
        ls_error_set(error, LS_ERROR_INVALID, "the body must be a JSON object, in braces");
    else
        ls_error_set(error, LS_ERROR_INVALID, "the body %s (line %d, column %d)",
                     describe_fault(&fault), fault.line, fault.column);
    json_decref(body);
    return NULL;
}

json_t *ls_admin_read_body(ls_http_connection *connection) {
    ls_error error;
    json_t *body = ls_admin_parse_body(ls_buffer_bytes(&connection->exchange.request), &error);
    if (!body)
        ls_respond_error(connection, 400, "%s", error.message);
    return body;
}
