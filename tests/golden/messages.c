// Prints the control messages as one JSON object: who sends each, and its keys with their kinds.
#include "message/fields.h"
#include <stdio.h>

static const char *const KINDS[] = {
    [LS_WIRE_BOOL] = "bool",      [LS_WIRE_U32] = "unsigned",   [LS_WIRE_U64] = "unsigned",
    [LS_WIRE_I32] = "signed",     [LS_WIRE_I64] = "signed",     [LS_WIRE_WORD] = "word",
    [LS_WIRE_TEXT] = "text",      [LS_WIRE_LONG_TEXT] = "text", [LS_WIRE_BINARY] = "binary",
    [LS_WIRE_ENTRIES] = "entries"};

// The count of required keys is there because an earlier peer would not send a further one.
static void print_keys(const ls_message_field *field) {
    int required = 0;
    for (; field->name; field++) {
        required += field->required;
        printf("\"%s\":{\"is\":\"%s %s\"", field->name, field->required ? "required" : "optional",
               KINDS[field->kind]);
        for (const char *const *word = field->words; word && *word; word++)
            printf(",\"%s\":\"word\"", *word);
        if (field->entry) {
            printf(",");
            print_keys(field->entry);
        }
        printf("},");
    }
    printf("\"required keys\":%d", required);
}

int main(void) {
    for (int kind = LS_MESSAGE_UNKNOWN + 1; kind < LS_MESSAGE_KINDS; kind++) {
        const ls_message_spec *spec = ls_message_spec_of((ls_message_kind)kind);
        printf("%s\"%s\":{\"sent by\":\"%s\",", kind == LS_MESSAGE_UNKNOWN + 1 ? "{" : ",",
               spec->type, spec->from_client ? "client" : "server");
        print_keys(spec->fields);
        printf("}");
    }
    printf("}\n");
}
