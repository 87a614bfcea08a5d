// Recordings. A piece is a record's payload, to which the harness gives its head and checksum.
#include "fuzz.h"

#include "recording/record.h"
#include "recording/writer.h"
#include "replay/migration.h"
#include "replay/outline.h"
#include "replay/script.h"
#include "replay/trace.h"
#include "replay/verify.h"
#include "support/replay_show.h"
#include <zstd.h>

// Kinds below 16 are those of records.
enum {
    KEYFRAME =
        16, // A tick, a hash and a snapshot: a mark, and the chunks of the repaired snapshot.
    RAW,    // Bytes as they are, as is any kind past DATA.
    DATA    // A piece of the match's data, which is compressed.
};
enum { TICK_BYTES = 8, TICK_AND_HASH_BYTES = 16, MOST_KEYFRAMES_READ = 4 };

static void write_record(ls_buffer *file, unsigned kind, ls_bytes payload) {
    ls_record_write(file, file->size, (ls_record_kind)kind, payload);
}

static void write_keyframe(ls_buffer *file, uint8_t *piece, size_t size) {
    ls_bytes snapshot = {piece + TICK_AND_HASH_BYTES, size - TICK_AND_HASH_BYTES};
    fuzz_repair_snapshot(piece + TICK_AND_HASH_BYTES, snapshot.size);
    ls_buffer payload = {0};
    ls_write_bytes(&payload, piece, TICK_AND_HASH_BYTES);
    ls_write_u64(&payload, snapshot.size);
    write_record(file, LS_RECORD_MARK, ls_buffer_bytes(&payload));
    ls_keyframe_packer *packer = ls_keyframe_packer_create();
    ls_keyframe_packer_begin(packer, snapshot);
    for (bool last = false; !last;) {
        ls_bytes chunk = ls_keyframe_packer_next(packer, &last);
        payload.size = TICK_BYTES;
        ls_write_bytes(&payload, chunk.data, chunk.size);
        write_record(file, last ? LS_RECORD_LAST_CHUNK : LS_RECORD_CHUNK,
                     ls_buffer_bytes(&payload));
    }
    ls_keyframe_packer_destroy(packer);
    ls_buffer_free(&payload);
}

static void write_data(ls_buffer *file, ls_bytes piece) {
    ls_buffer packed = {0};
    ls_buffer_reserve(&packed, ZSTD_compressBound(piece.size));
    packed.size = ZSTD_compress(packed.data, packed.capacity, piece.data, piece.size, 1);
    write_record(file, LS_RECORD_HEADER, ls_buffer_bytes(&packed));
    ls_buffer_free(&packed);
}

static ls_buffer assemble(ls_bytes input) {
    ls_buffer file = {0};
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        if (piece.kind == LS_RECORD_END && piece.size >= 8)
            ls_store_le(piece.data + piece.size - 8, file.size, 8);
        if (piece.kind < KEYFRAME)
            write_record(&file, piece.kind, fuzz_payload(&piece));
        else if (piece.kind == KEYFRAME && piece.size >= TICK_AND_HASH_BYTES)
            write_keyframe(&file, piece.data, piece.size);
        else if (piece.kind == DATA)
            write_data(&file, fuzz_payload(&piece));
        else
            ls_write_bytes(&file, piece.data, piece.size);
    }
    return file;
}

static const ls_game *game_of(const ls_recording_reader *reader) {
    const char *name = ls_recording_header_of(reader)->schema->game;
    return strcmp(name, ls_game_sampler.name) == 0 ? &ls_game_sampler : &ls_game_medley;
}

// Prints the inputs as `inputs` does, and carries them and the data over to sampler as --from does.
static void use_inputs(ls_recording_reader *reader) {
    static const ls_schema *sampler;
    sampler = sampler ? sampler : ls_schema_create(&ls_game_sampler, NULL);
    const ls_recording_header *header = ls_recording_header_of(reader);
    ls_migration migration = {sampler};
    ls_inputs *migrated = ls_inputs_create(sampler);
    ls_buffer text = {0};
    ls_script_writer writer = {0};
    ls_recording_event event;
    ls_error error = {0};
    ls_script_write_header(header, 0, &text);
    while (fuzz_judge(ls_recording_next(reader, &event, &error), &error) &&
           event.kind != LS_RECORDED_END && event.kind != LS_RECORDED_CUT)
        if (event.kind == LS_RECORDED_INPUTS) {
            ls_script_write_tick(&writer, event.tick, event.inputs, &text);
            ls_inputs_clear(migrated);
            fuzz_judge(ls_migrate_inputs(&migration, event.inputs, migrated, &error), &error);
        }
    if (header->schema->has_data) {
        ls_data *data =
            ls_migrate_data(&migration, &ls_game_sampler, header->schema, header->data, &error);
        fuzz_judge(data, &error);
        ls_data_release(data);
    }
    ls_inputs_destroy(migrated);
    ls_migration_free(&migration);
    ls_buffer_free(&text);
}

// As `info`, `dump`, `replay` and --resume do. Returns the last tick.
static uint64_t survey(ls_recording_reader *reader, bool trust_index) {
    ls_recording_summary summary;
    ls_buffer snapshot = {0};
    ls_error error = {0};
    ls_accounts accounts = {0};
    if (fuzz_judge(ls_recording_survey(reader, trust_index, &summary, &error), &error))
        fuzz_judge(ls_recording_read_accounts(reader, &summary, &accounts, &error), &error);
    ls_accounts_free(&accounts);
#ifdef FUZZ_SERVER
    ls_buffer outline = {0};
    ls_write_text(&outline, "{");
    if (trust_index)
        ls_outline_write_marks(reader, &summary, &error, &outline);
    ls_write_text(&outline, "}");
    fuzz_expect_json(&outline);
    ls_buffer_free(&outline);
#endif
    ls_recording_holds(&summary, 4, &error);
    for (uint32_t i = 0; trust_index && i < summary.keyframe_count && i < MOST_KEYFRAMES_READ; i++)
        if (fuzz_judge(ls_recording_load(reader, &summary.keyframes[i], &snapshot, &error), &error))
            fuzz_dump(ls_recording_header_of(reader)->schema, ls_buffer_bytes(&snapshot));
    uint64_t tick = summary.tick;
    ls_recording_summary_free(&summary);
    ls_buffer_free(&snapshot);
    return tick;
}

static bool verify(ls_recording_reader *reader) {
    ls_buffer trace = {0};
    ls_verdict verdict;
    ls_verify(reader, game_of(reader), &(ls_verify_options){.reproduce = true, .trace = &trace},
              &verdict);
    if (trace.size) {
        ls_trace read;
        LS_ASSERT(ls_trace_read(ls_buffer_bytes(&trace), &read, NULL));
        ls_trace_free(&read);
    }
    ls_buffer_free(&trace);
    return fuzz_judge(verdict.outcome == LS_VERIFIED, &verdict.error);
}

// As a viewer does, who goes on past a divergence.
static void view(ls_recording_reader *reader, uint64_t last_tick) {
    ls_replayer *replayer = ls_replayer_create(reader, game_of(reader), NULL, NULL);
    if (!replayer)
        return;
    const uint64_t ticks[] = {last_tick, 2, last_tick - 1};
    for (size_t i = 0; i < LS_COUNT_OF(ticks); i++) {
        bool verified;
        ls_error error = {0};
        fuzz_judge(replay_show(replayer, ticks[i], &verified, &error), &error);
    }
    ls_replayer_destroy(replayer);
}

static bool run(ls_bytes input) {
    ls_buffer file = assemble(input);
    uint8_t *exact = fuzz_copy(ls_buffer_bytes(&file));
    ls_recording_source source = ls_recording_source_of((ls_bytes){exact, file.size});
    ls_error error = {0};
    ls_recording_reader *reader = ls_recording_open(&source, &error);
    bool verified = false;
    if (fuzz_judge(reader, &error)) {
        use_inputs(reader);
        survey(reader, false);
        uint64_t last_tick = survey(reader, true);
        verified = verify(reader);
        view(reader, last_tick);
    }
    ls_recording_close(reader);
    ls_buffer_free(&file);
    free(exact);
    return verified;
}

// With `gap`, the ticks between the first two keyframes are left out.
static ls_buffer take_apart(ls_bytes file, bool unpack, bool gap) {
    ls_record_window window = {.source = ls_recording_source_of(file)};
    ls_recording_reader *reader = ls_recording_open(&window.source, NULL);
    ls_buffer seed = {0}, snapshot = {0}, piece = {0};
    fuzz_write_piece(&seed, RAW, (ls_bytes){file.data, LS_RECORDING_MAGIC_BYTES});
    ls_record record = {.end = LS_RECORDING_MAGIC_BYTES};
    for (int marks = 0; ls_record_read(&window, record.end, &record, NULL) == LS_RECORD_WHOLE;) {
        bool is_chunk = record.kind == LS_RECORD_CHUNK || record.kind == LS_RECORD_LAST_CHUNK;
        if (record.kind == LS_RECORD_MARK && ++marks == 2 && gap)
            fuzz_write_piece(&seed, LS_RECORD_GAP, (ls_bytes){0});
        if (record.kind == LS_RECORD_MARK && unpack) {
            ls_keyframe keyframe = {ls_load_le(record.payload.data, 8), .offset = record.offset};
            LS_ASSERT(ls_recording_load(reader, &keyframe, &snapshot, NULL));
            piece.size = 0;
            ls_write_bytes(&piece, record.payload.data, TICK_AND_HASH_BYTES);
            ls_write_bytes(&piece, snapshot.data, snapshot.size);
            fuzz_write_piece(&seed, KEYFRAME, ls_buffer_bytes(&piece));
        } else if (record.kind == LS_RECORD_HEADER && record.offset > LS_RECORDING_MAGIC_BYTES) {
            fuzz_write_piece(&seed, DATA, ls_recording_header_of(reader)->data);
        } else if (!(unpack && is_chunk) && !(gap && marks == 1)) {
            fuzz_write_piece(&seed, record.kind, record.payload);
        }
    }
    ls_recording_close(reader);
    ls_buffer_free(&snapshot);
    ls_buffer_free(&piece);
    return seed;
}

static void sow(const fuzz_seeds *seeds) {
    for (int form = 0; form < 5; form++) {
        bool gap = form == 2;
        ls_buffer file =
            fuzz_record(form < 3 ? &ls_game_medley : &ls_game_sampler,
                        form ? LS_POLICY_BEST_EFFORT : LS_POLICY_DETERMINISTIC, !gap && form != 4);
        ls_buffer seed = take_apart(ls_buffer_bytes(&file), form != 0, gap);
        fuzz_sow(seeds, &seed);
        ls_buffer_free(&file);
    }
}

const fuzz_target fuzz_recording = {"recording", sow, run};
