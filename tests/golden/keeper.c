// What an embedder stores through the public API: a snapshot, a JSON world and a tick's inputs.
//
//     golden_keeper save MODULE SNAPSHOT JSON INPUTS
//     golden_keeper load MODULE SNAPSHOT|JSON INPUTS    prints the hashes from there on
#include <inttypes.h>
#include <lockstep/world.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICKS = 9, MAX_FILE_BYTES = 1 << 20 };

static ls_error error = {.message = "a file cannot be used"};

static void require(bool done) {
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
        _Exit(2);
    }
}

static void write_file(const char *path, ls_buffer *bytes) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes->data, 1, bytes->size, file) == bytes->size && fclose(file) == 0);
    ls_buffer_free(bytes);
}

static size_t read_file(const char *path, char *bytes) {
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, MAX_FILE_BYTES, file) : 0;
    require(size && fclose(file) == 0);
    return size;
}

static void give_defaults(ls_world *world, ls_inputs *inputs, ls_player player, const char *name) {
    ls_inputs_clear(inputs);
    require(ls_inputs_join(inputs, player, name, &error) &&
            ls_inputs_hold(inputs, player, (ls_value){ls_world_type(world, "Stick")}, &error) &&
            ls_inputs_order(inputs, player, (ls_value){ls_world_type(world, "March")}, &error));
}

static void save(ls_world *world, ls_inputs *inputs, char **paths) {
    give_defaults(world, inputs, 1, "Zoë");
    for (int tick = 0; tick < TICKS; tick++)
        require(ls_world_step(world, tick ? NULL : inputs, &error));
    ls_buffer bytes = {0};
    ls_world_save(world, &bytes);
    write_file(paths[0], &bytes);
    ls_world_save_json(world, &bytes);
    write_file(paths[1], &bytes);
    give_defaults(world, inputs, 2, NULL);
    require(ls_inputs_leave(inputs, 1, &error) &&
            ls_inputs_settings(inputs, (ls_value){ls_world_type(world, "Rules")}, &error) &&
            ls_inputs_policy(inputs, LS_POLICY_SERIAL, &error));
    ls_inputs_encode(inputs, &bytes);
    write_file(paths[2], &bytes);
}

static void load(ls_world *world, ls_inputs *inputs, char **paths) {
    static char bytes[MAX_FILE_BYTES];
    size_t size = read_file(paths[0], bytes);
    require(*bytes == '{' ? ls_world_restore_json(world, bytes, size, &error)
                          : ls_world_restore(world, bytes, size, &error));
    require(ls_inputs_decode(inputs, bytes, read_file(paths[1], bytes), &error));
    for (int tick = 0; tick < TICKS; tick++) {
        printf("%" PRIu64 " %016" PRIx64 "\n", ls_world_tick(world), ls_world_hash(world));
        require(ls_world_step(world, tick ? NULL : inputs, &error));
    }
}

int main(int count, char **arguments) {
    require(count >= 5);
    ls_module *module = ls_module_open(arguments[2], &error);
    ls_world *world = module ? ls_world_create(ls_module_game(module), NULL, &error) : NULL;
    require(world);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    (strcmp(arguments[1], "save") == 0 ? save : load)(world, inputs, arguments + 3);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ls_module_close(module);
}
