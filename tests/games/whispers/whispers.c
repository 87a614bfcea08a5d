// Notices with secrets in each place where they can lie. Odd and even ticks send one kind each.
#include <lockstep/game.h>

LS_STRUCT(Card, (u8, back), (u8, face, LS_OWNER_ONLY));
LS_NOTICE(Dealt, (u8, seat, LS_OWNER), (list(nested(Card), 2), cards));
LS_PRIVATE_NOTICE(Whisper, (u8, seat, LS_OWNER));

LS_TASK(deal, (send, Dealt), (send, Whisper)) {
    for (uint8_t seat = 0; seat < 2; seat++)
        ls_notify(cx, cx->tick % 2 ? LS_VALUE(Dealt, seat, {1, {{1, (uint8_t)(40 + seat)}}})
                                   : LS_VALUE(Whisper, seat));
}

LS_GAME(.name = "whispers", .rules_version = 1, LS_SYSTEMS(deal));
