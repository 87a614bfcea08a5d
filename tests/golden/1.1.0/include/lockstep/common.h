// Names that every public header shares: versions, ids and errors.
#ifndef LOCKSTEP_COMMON_H
#define LOCKSTEP_COMMON_H

#include <lockstep/detail/compiler.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LS_BEGIN_C extern "C" {
#define LS_END_C }
#else
#define LS_BEGIN_C
#define LS_END_C
#endif

#define LS_VERSION "1.1.0"
// The version of the descriptors, context and function table that a module is compiled against.
#define LS_MODULE_ABI 2
// The version of everything in the engine that affects a hash: row order, ids, random numbers,
// query order and maths.
#define LS_SIMULATION_VERSION 1

#define LS_MAX_PLAYERS 128
#define LS_MAX_WORKERS 128
#define LS_MAX_NAME_BYTES 63 // Of a game, a type, a field or a system.
#define LS_MAX_PLAYER_NAME_BYTES 31

// Q16.16: 65536 is one. The arithmetic is in fixed.h.
typedef int32_t ls_fixed;

typedef struct ls_vec2 {
    ls_fixed x, y;
} ls_vec2;

// A slot index in the low half and that slot's generation, from 1, in the high half.
typedef uint64_t ls_entity;
#define LS_NO_ENTITY UINT64_C(0)
// Marks the handle that a spawn command returns. The real id is assigned at playback.
#define LS_PROVISIONAL_BIT (UINT64_C(1) << 63)

LS_INLINE uint32_t ls_entity_index(ls_entity entity) { return (uint32_t)entity; }
LS_INLINE uint32_t ls_entity_generation(ls_entity entity) { return (uint32_t)(entity >> 32); }
LS_INLINE bool ls_is_provisional(ls_entity entity) { return (entity & LS_PROVISIONAL_BIT) != 0; }

// A seat number, below LS_MAX_PLAYERS.
typedef uint8_t ls_player;
// For an LS_OWNER field that names nobody. Zero is the first seat.
#define LS_NO_PLAYER 255

// What the game has asked the host to do with a seat's player.
typedef enum ls_removal {
    LS_REMOVAL_NONE,
    LS_REMOVAL_KICK, // They may join again.
    LS_REMOVAL_BAR   // Their account may not join this match again.
} ls_removal;

typedef struct ls_seat {
    uint64_t last_order; // The sequence number of the occupant's latest applied order, or 0.
    uint32_t occupancy;  // How many times the seat has been joined.
    bool occupied;
    uint8_t team; // Selects the bit of LS_SEEN_BY fields. By default it is the seat number.
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
} ls_seat;

typedef enum ls_policy {
    LS_POLICY_SERIAL,        // Everything runs on the calling thread.
    LS_POLICY_DETERMINISTIC, // Parallel and joined within the tick, with the hashes of serial.
    LS_POLICY_BEST_EFFORT    // Jobs outlive their tick; merges and drops are inputs.
} ls_policy;

typedef enum ls_simd { LS_SIMD_SCALAR, LS_SIMD_AVX2, LS_SIMD_AVX512, LS_SIMD_LEVELS } ls_simd;

typedef enum ls_status {
    LS_OK,
    LS_ERROR_INVALID, // Outside data or an argument is wrong. Nothing was changed.
    LS_ERROR_VERSION, // The data or module needs another version of something.
    LS_ERROR_LIMIT,   // A stated bound was passed.
    LS_ERROR_GAME,    // The game's author made a mistake.
    LS_ERROR_SYSTEM,  // The operating system refused: a file, a socket, a thread.
    LS_ERROR_REFUSED  // The other end said no, or the connection was lost.
} ls_status;

// Filled by a function that returns false or NULL. Every `ls_error *` argument may be NULL.
typedef struct ls_error {
    ls_status status;
    char message[508];
} ls_error;

// Growable bytes that the library writes and the caller owns. Start from all zeros. Calls append,
// so set `size` to 0 to use it again.
typedef struct ls_buffer {
    uint8_t *data;
    size_t size, capacity;
} ls_buffer;

// What an embedder puts in place of the C library's heap and stderr, with ls_set_hooks and
// ls_client_set_hooks. Any member may be NULL. Any thread may call them, several at once.
typedef struct ls_hooks {
    uint32_t struct_size;
    void *user;
    // Like malloc, realloc and free, with malloc's alignment. Set all three or none. They never get
    // a size of 0 or a NULL block. Blocks with a wider alignment are cut from these too.
    void *(*allocate)(void *user, size_t size);
    void *(*resize)(void *user, void *memory, size_t size);
    void (*release)(void *user, void *memory);
    // Gets what cannot be returned in an ls_error, as one line without its newline.
    void (*log)(void *user, const char *message);
    // Called after `log` when the library cannot go on. When it returns, the process aborts.
    void (*assertion_failed)(void *user, const char *message, const char *file, int line);
} ls_hooks;

LS_BEGIN_C
LS_API void ls_buffer_free(ls_buffer *buffer);
LS_END_C

#endif
