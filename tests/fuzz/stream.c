// The state stream: an encoded schema, the datagrams that a mirror takes, and their acks.
#include "fuzz.h"

#include "games/bundled.h"
#include "schema/json.h"
#include "sim/inspect.h"
#include "state_codec/record.h"
#include "state_mirror/mirror.h"
#include "state_sender/area_view.h"
#include "state_sender/sender.h"

enum { SMALL_BYTES = 4096, MOST_ENTITIES_READ = 8 };

// A datagram's check covers the values that it rebuilds, so only a mirror can compute it. The
// linker sends that computation through here, which writes the result into the datagram. The mirror
// has already read the old check and refuses it, and then accepts the same bytes a second time.
uint32_t __real_ls_check_header(uint32_t check, ls_bytes header);
uint32_t __wrap_ls_check_header(uint32_t check, ls_bytes header);
uint32_t __wrap_ls_check_header(uint32_t check, ls_bytes header) {
    uint32_t right = __real_ls_check_header(check, header);
    ls_store_le((uint8_t *)header.data, right, sizeof right);
    return right;
}

bool fuzz_is_small(const ls_schema *schema) {
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (schema->types[id].size > SMALL_BYTES)
            return false;
    return true;
}

static void expect_canonical(const ls_layout *layout, const uint8_t *packed) {
    ls_error error;
    if (!ls_value_check(layout, packed, LS_ALLOW_PROVISIONAL, &error))
        ls_abort(__FILE__, __LINE__, error.message);
}

static void read_entity(const ls_mirror *mirror, const ls_schema *schema, ls_entity entity) {
    uint8_t before[SMALL_BYTES], after[SMALL_BYTES];
    ls_bracket bracket;
    double tick = (double)ls_mirror_tick(mirror) - 1.5;
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        if (type->role != LS_ROLE_COMPONENT ||
            !ls_mirror_bracket(mirror, entity, type, tick, before, after, &bracket))
            continue;
        LS_ASSERT(bracket.fraction >= 0 && bracket.fraction <= 1);
        expect_canonical(type, before);
        expect_canonical(type, after);
        ls_mirror_enabled(mirror, entity, type);
    }
}

void fuzz_read_mirror(const ls_mirror *mirror, const ls_schema *schema) {
    if (!fuzz_is_small(schema))
        return;
    uint32_t count = 0;
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(mirror, entity)); count++) {
        LS_ASSERT(count < ls_mirror_entity_count(mirror));
        if (count < MOST_ENTITIES_READ)
            read_entity(mirror, schema, entity);
    }
    if (count > 4 * MOST_ENTITIES_READ)
        return;
    ls_buffer text = {0};
    ls_write_text(&text, "{");
    ls_mirror_write_json(mirror, &text);
    ls_write_text(&text, "}");
    fuzz_expect_json(&text);
    ls_buffer_free(&text);
}

// ---- Schemas.

static void use_layout(const ls_layout *layout) {
    uint8_t *packed = ls_allocate(layout->size, 1), *native = ls_allocate(layout->native_size, 1);
    uint64_t seed = 1;
    expect_canonical(layout, layout->defaults);
    ls_value_random(layout, &seed, NULL, 0, packed);
    expect_canonical(layout, packed);
    ls_value_unpack(layout, packed, native);
    ls_value_pack(layout, native, packed);
    ls_buffer text = {0};
    ls_json_write_value(&text, layout, packed);
    fuzz_expect_json(&text);
    ls_buffer_free(&text);
    free(packed);
    free(native);
}

static bool run_schema(ls_bytes input) {
    ls_error error = {0};
    ls_schema *schema = ls_schema_decode(input, &error);
    if (!fuzz_judge(schema, &error))
        return false;
    ls_buffer encoded = {0};
    ls_schema_encode(schema, &encoded);
    ls_schema *again = ls_schema_decode(ls_buffer_bytes(&encoded), NULL);
    LS_ASSERT(again && again->fingerprint == schema->fingerprint);
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (schema->types[id].size <= SMALL_BYTES)
            use_layout(&schema->types[id]);
    ls_mirror_destroy(ls_mirror_create(schema, NULL, NULL));
    ls_schema_destroy(again);
    ls_schema_destroy(schema);
    ls_buffer_free(&encoded);
    return true;
}

static void sow_schemas(const fuzz_seeds *seeds) {
    const ls_game *game = &ls_game_medley;
    for (size_t i = 0; game; game = i ? ls_bundled_game_at(i - 1) : &ls_game_sampler, i++) {
        ls_schema *schema = ls_schema_create(game, NULL);
        ls_buffer seed = {0};
        ls_schema_encode(schema, &seed);
        fuzz_sow(seeds, &seed);
        ls_schema_destroy(schema);
    }
}

// ---- A sender and an honest mirror, which write down what passes between them.

enum { DATAGRAM, RESET, SCHEMA };                // The pieces of `mirror`.
enum { ACK, UPDATE, LOST_UPDATE, TIGHT_UPDATE }; // Those of `acks`. An update's is its viewer.

typedef struct pair {
    ls_world *world;
    ls_stream *stream;
    ls_sender *sender;
    ls_mirror *mirror;
    bool losing;
    ls_buffer datagrams;
} pair;

static pair pair_create(const char *settings) {
    pair ends = {.world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, settings)};
    ends.stream = ls_stream_create(ls_world_schema(ends.world));
    ends.sender = ls_sender_create(ends.stream);
    ends.mirror = ls_mirror_create(ls_world_schema(ends.world), NULL, NULL);
    return ends;
}

static void pair_destroy(pair *ends) {
    ls_mirror_destroy(ends->mirror);
    ls_sender_destroy(ends->sender);
    ls_stream_destroy(ends->stream);
    ls_world_destroy(ends->world);
    ls_buffer_free(&ends->datagrams);
}

static void carry(void *data, ls_bytes datagram) {
    pair *ends = data;
    LS_ASSERT(datagram.size <= LS_MIN_STATE_DATAGRAM_BYTES);
    if (ends->losing)
        return;
    fuzz_write_piece(&ends->datagrams, DATAGRAM, datagram);
    LS_ASSERT(ls_mirror_apply(ends->mirror, datagram) != LS_MIRROR_MALFORMED);
}

static void update(pair *ends, unsigned kind, ls_viewer viewer) {
    LS_ASSERT(fuzz_play(ends->world, 1, NULL));
    ls_capture *capture = ls_stream_capture(ends->stream, ls_world_frame(ends->world));
    ends->losing = kind == LOST_UPDATE;
    ls_sender_update(ends->sender, capture,
                     &(ls_send_options){viewer, LS_MIN_STATE_DATAGRAM_BYTES, 40,
                                        kind == TIGHT_UPDATE ? 100 : UINT32_MAX, carry, ends});
    ls_capture_release(capture);
}

static void sow_exchange(const fuzz_seeds *seeds, const char *settings, uint8_t viewer,
                         bool for_mirror) {
    static const uint8_t kinds[] = {UPDATE, UPDATE, UPDATE, LOST_UPDATE, TIGHT_UPDATE, UPDATE};
    pair ends = pair_create(settings);
    ls_buffer acks = {0}, bytes = {0};
    if (viewer == LS_VIEWER_ALL) {
        ls_schema_encode(ls_world_schema(ends.world), &bytes);
        fuzz_write_piece(&ends.datagrams, SCHEMA, ls_buffer_bytes(&bytes));
    }
    for (size_t i = 0; i < LS_COUNT_OF(kinds); i++) {
        update(&ends, kinds[i], viewer);
        fuzz_write_piece(&acks, kinds[i], (ls_bytes){&viewer, 1});
        bytes.size = 0;
        ls_mirror_write_ack(ends.mirror, &bytes);
        LS_ASSERT(ls_sender_acknowledge(ends.sender, ls_buffer_bytes(&bytes), NULL));
        fuzz_write_piece(&acks, ACK, ls_buffer_bytes(&bytes));
    }
    fuzz_sow(seeds, for_mirror ? &ends.datagrams : &acks);
    ls_buffer_free(&acks);
    ls_buffer_free(&bytes);
    pair_destroy(&ends);
}

// ---- Datagrams.

static void on_presence(void *data, ls_entity entity, ls_presence presence LS_UNUSED) {
    ls_mirror_contains(*(ls_mirror **)data, entity);
}

static bool run_mirror(ls_bytes input) {
    ls_schema *schema = NULL;
    ls_mirror *mirror = NULL;
    bool applied = true;
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        if (!schema && piece.kind == SCHEMA)
            schema = ls_schema_decode(fuzz_payload(&piece), NULL);
        if (!schema)
            schema = ls_schema_create(&ls_game_medley, NULL);
        if (!mirror)
            mirror = ls_mirror_create(schema, on_presence, &mirror);
        if (piece.kind == RESET)
            ls_mirror_reset(mirror);
        if (piece.kind != DATAGRAM)
            continue;
        ls_mirror_result result = ls_mirror_apply(mirror, fuzz_payload(&piece));
        if (result == LS_MIRROR_MISMATCH)
            result = ls_mirror_apply(mirror, fuzz_payload(&piece));
        applied &= result == LS_MIRROR_APPLIED;
        ls_buffer ack = {0};
        ls_mirror_write_ack(mirror, &ack);
        LS_ASSERT(ack.size <= LS_MAX_STATE_ACK_BYTES);
        ls_buffer_free(&ack);
    }
    if (mirror)
        fuzz_read_mirror(mirror, schema);
    ls_mirror_destroy(mirror);
    ls_schema_destroy(schema);
    return schema && applied;
}

// The dense pages of an interest area that moves, so that entities leave and their rows are reused.
static void sow_area(const fuzz_seeds *seeds) {
    pair ends = {.world = fuzz_world(&ls_game_sampler, LS_POLICY_DETERMINISTIC, "{\"units\":90}")};
    const ls_schema *schema = ls_world_schema(ends.world);
    ls_area_view *view = ls_area_view_create(schema, (ls_bytes){0});
    ls_area_search *search = ls_area_search_create(ls_area_view_stream(view));
    ls_area_scratch *scratch = ls_area_scratch_create();
    ends.sender = ls_sender_create(ls_area_view_stream(view));
    ends.mirror = ls_mirror_create(schema, NULL, NULL);
    ls_buffer bytes = {0};
    ls_schema_encode(schema, &bytes);
    fuzz_write_piece(&ends.datagrams, SCHEMA, ls_buffer_bytes(&bytes));
    for (int step = 0; step < 5; step++) {
        LS_ASSERT(fuzz_play(ends.world, 1, NULL));
        const ls_frame *frame = ls_world_frame(ends.world);
        ls_area area = {{(float)step * 20, -4, (float)step * 20 + 70, 4}};
        ls_area_query *query = ls_area_view_query(view, area, LS_VIEWER_ALL, frame);
        ls_area_search_run(search, &(ls_frame_source){frame}, &query, 1);
        ls_send_options options = {
            LS_VIEWER_ALL, LS_MIN_STATE_DATAGRAM_BYTES, 40, UINT32_MAX, carry, &ends};
        ls_area_view_send(view, ends.sender, frame, options, scratch);
        bytes.size = 0;
        ls_mirror_write_ack(ends.mirror, &bytes);
        LS_ASSERT(ls_sender_acknowledge(ends.sender, ls_buffer_bytes(&bytes), NULL));
    }
    fuzz_sow(seeds, &ends.datagrams);
    ls_buffer_free(&bytes);
    ls_area_scratch_destroy(scratch);
    ls_area_search_destroy(search);
    ls_sender_destroy(ends.sender);
    ls_area_view_destroy(view);
    ls_mirror_destroy(ends.mirror);
    ls_world_destroy(ends.world);
}

static void sow_datagrams(const fuzz_seeds *seeds) {
    sow_area(seeds);
    sow_exchange(seeds, NULL, 0, true);
    sow_exchange(seeds, NULL, LS_VIEWER_ALL, true);
    sow_exchange(seeds, "{\"units\":70}", 1, true);
}

// ---- Acks.

#define ACKS_SETTINGS "{\"units\":70}"

static bool run_acks(ls_bytes input) {
    pair ends = pair_create(ACKS_SETTINGS);
    bool accepted = true;
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        ls_error error = {0};
        ls_viewer viewer = piece.size ? piece.data[0] : 0;
        if (piece.kind % 4 != ACK)
            update(&ends, piece.kind % 4, viewer < LS_VIEWER_PUBLIC ? viewer % 3 : viewer);
        else
            accepted &= fuzz_judge(ls_sender_acknowledge(ends.sender, fuzz_payload(&piece), &error),
                                   &error);
        ls_sender_settled(ends.sender);
    }
    pair_destroy(&ends);
    return accepted;
}

static void sow_acks(const fuzz_seeds *seeds) {
    sow_exchange(seeds, ACKS_SETTINGS, 0, false);
    sow_exchange(seeds, ACKS_SETTINGS, LS_VIEWER_ALL, false);
}

const fuzz_target fuzz_schema = {"schema", sow_schemas, run_schema};
const fuzz_target fuzz_mirror = {"mirror", sow_datagrams, run_mirror};
const fuzz_target fuzz_acks = {"acks", sow_acks, run_acks};
