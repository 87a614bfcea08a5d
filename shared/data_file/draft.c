#include "data_file/draft.h"

#include "base/memory.h"
#include "base/text.h"

ls_draft ls_draft_begin(const ls_layout *layout, const ls_buffer *earlier) {
    return (ls_draft){.layout = layout,
                      .fields =
                          memcpy(ls_allocate(1, layout->size), layout->defaults, layout->size),
                      .size = earlier->size + layout->size};
}

uint8_t *ls_draft_append(ls_draft *draft, const ls_member *span, ls_error *error) {
    draft->size += span->element_size;
    if (draft->size > LS_MAX_DATA_BYTES) {
        ls_error_set(error, LS_ERROR_LIMIT, "with `%s.%s`, the data passes its limit of %d MiB",
                     draft->layout->name, span->name, LS_MAX_DATA_BYTES >> 20);
        return NULL;
    }
    uint8_t *count = draft->fields + span->offset;
    ls_store_le(count, ls_load_le(count, 4) + 1, 4);
    uint8_t *item =
        ls_buffer_extend(&draft->items[span - draft->layout->members], span->element_size);
    if (span->nested)
        return memcpy(item, span->nested->defaults, span->element_size);
    return memset(item, 0, span->element_size);
}

void ls_draft_finish(ls_draft *draft, ls_buffer *out) {
    ls_write_bytes(out, draft->fields, draft->layout->size);
    ls_free(draft->fields);
    for (uint32_t i = 0; i < draft->layout->member_count; i++) {
        ls_write_bytes(out, draft->items[i].data, draft->items[i].size);
        ls_buffer_free(&draft->items[i]);
    }
}

const ls_member *ls_only_span(const ls_layout *layout) {
    const ls_member *found = NULL;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        if (layout->members[i].shape != LS_SHAPE_SPAN)
            continue;
        if (found)
            return NULL;
        found = &layout->members[i];
    }
    return found;
}

static int next_letter(const char **text) {
    static const char skipped[] = " _-.\t\r\n", no_break_space[] = "\xc2\xa0";
    while (!strncmp(*text += strspn(*text, skipped), no_break_space, 2))
        *text += 2;
    int letter = (uint8_t) * *text;
    *text += letter != 0;
    return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
}

bool ls_same_name(const char *a, const char *b) {
    for (int letter; (letter = next_letter(&a)) == next_letter(&b);)
        if (!letter)
            return true;
    return false;
}

enum { LETTERS_BYTES = 2 * LS_MAX_NAME_BYTES };

// The letters that count, up to a remark in brackets such as a unit. Returns how many.
static size_t letters_of(const char *text, char letters[LETTERS_BYTES]) {
    size_t size = 0;
    for (int letter; size + 1 < LETTERS_BYTES && !strchr("([", letter = next_letter(&text));)
        letters[size++] = (char)letter;
    letters[size] = '\0';
    return size;
}

bool ls_is_misspelling(const char *typed, const char *name) {
    char given[LETTERS_BYTES], wanted[LETTERS_BYTES];
    size_t size = letters_of(name, wanted);
    letters_of(typed, given);
    ls_suggestion nearest = {.word = given};
    ls_suggest(&nearest, wanted);
    // Short names are all near one another.
    return nearest.best && nearest.distance <= (size >= 6 ? 2u : size >= 4 ? 1u : 0u);
}

const char *ls_enum_spelling(const ls_member *member, const char *name) {
    const char *found = name;
    for (uint32_t i = 0; i < member->name_count; i++) {
        if (!strcmp(member->names[i], name))
            return name;
        if (ls_same_name(member->names[i], name))
            found = member->names[i];
    }
    return found;
}
