// Preprocessor loops behind the declaring macros. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_PREPROCESSOR_H
#define LOCKSTEP_DETAIL_PREPROCESSOR_H

#include <lockstep/detail/compiler.h>

#define LS_PP_JOIN(a, b) LS_PP_JOIN_NOW(a, b)
#define LS_PP_JOIN_NOW(a, b) a##b
#define LS_PP_OPEN(...) __VA_ARGS__
#define LS_PP_NOTHING(...)
#define LS_PP_SECOND(...) LS_PP_SECOND_NOW(__VA_ARGS__)
#define LS_PP_SECOND_NOW(first, second, ...) second
// TUPLE for an item in brackets, and otherwise BARE.
#define LS_PP_FORM_OF(item) LS_PP_SECOND(LS_PP_IN_BRACKETS item, BARE, _)
#define LS_PP_IN_BRACKETS(...) _, TUPLE

// clang-format off
// Expands to m(c, position, item) for each of 1 to 32 items.
#define LS_PP_EACH(m, c, ...) LS_PP_JOIN(LS_PP_EACH_, LS_PP_COUNT(__VA_ARGS__))(m, c, 0, __VA_ARGS__)
#define LS_PP_COUNT(...) LS_PP_PICK(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, \
    20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define LS_PP_PICK(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, ...) n
#define LS_PP_EACH_1(m, c, i, x) m(c, i, x)
#define LS_PP_EACH_2(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_1(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_3(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_2(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_4(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_3(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_5(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_4(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_6(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_5(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_7(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_6(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_8(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_7(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_9(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_8(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_10(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_9(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_11(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_10(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_12(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_11(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_13(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_12(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_14(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_13(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_15(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_14(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_16(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_15(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_17(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_16(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_18(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_17(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_19(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_18(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_20(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_19(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_21(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_20(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_22(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_21(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_23(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_22(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_24(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_23(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_25(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_24(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_26(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_25(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_27(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_26(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_28(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_27(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_29(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_28(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_30(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_29(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_31(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_30(m, c, i + 1, __VA_ARGS__)
#define LS_PP_EACH_32(m, c, i, x, ...) m(c, i, x) LS_PP_EACH_31(m, c, i + 1, __VA_ARGS__)

// Expands to `step(parts)` for each item of a parsed list. Such a list is LS_PP_COUNTED's name of the
// right macro below, and then items of the form `(parts)`. Most of a game's preprocessing is spent
// here, so the items are counted once and copied seldom.
#define LS_PP_APPLY(step, apply, ...) apply(step, __VA_ARGS__)
#define LS_PP_COUNTED(nothing, ...) LS_PP_JOIN(LS_PP_APPLY_, LS_PP_COUNT(__VA_ARGS__)), __VA_ARGS__
#define LS_PP_APPLY_1(s, a) s a
#define LS_PP_APPLY_2(s, a, b) s a s b
#define LS_PP_APPLY_3(s, a, b, c) s a s b s c
#define LS_PP_APPLY_4(s, a, b, c, d) s a s b s c s d
#define LS_PP_APPLY_5(s, a, b, c, d, e) s a s b s c s d s e
#define LS_PP_APPLY_6(s, a, b, c, d, e, f) s a s b s c s d s e s f
#define LS_PP_APPLY_7(s, a, b, c, d, e, f, g) s a s b s c s d s e s f s g
#define LS_PP_APPLY_8(s, a, b, c, d, e, f, g, h) s a s b s c s d s e s f s g s h
#define LS_PP_APPLY_9(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_1(s, __VA_ARGS__)
#define LS_PP_APPLY_10(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_2(s, __VA_ARGS__)
#define LS_PP_APPLY_11(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_3(s, __VA_ARGS__)
#define LS_PP_APPLY_12(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_4(s, __VA_ARGS__)
#define LS_PP_APPLY_13(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_5(s, __VA_ARGS__)
#define LS_PP_APPLY_14(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_6(s, __VA_ARGS__)
#define LS_PP_APPLY_15(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_7(s, __VA_ARGS__)
#define LS_PP_APPLY_16(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_8(s, __VA_ARGS__)
#define LS_PP_APPLY_17(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_9(s, __VA_ARGS__)
#define LS_PP_APPLY_18(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_10(s, __VA_ARGS__)
#define LS_PP_APPLY_19(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_11(s, __VA_ARGS__)
#define LS_PP_APPLY_20(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_12(s, __VA_ARGS__)
#define LS_PP_APPLY_21(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_13(s, __VA_ARGS__)
#define LS_PP_APPLY_22(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_14(s, __VA_ARGS__)
#define LS_PP_APPLY_23(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_15(s, __VA_ARGS__)
#define LS_PP_APPLY_24(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_16(s, __VA_ARGS__)
#define LS_PP_APPLY_25(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_17(s, __VA_ARGS__)
#define LS_PP_APPLY_26(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_18(s, __VA_ARGS__)
#define LS_PP_APPLY_27(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_19(s, __VA_ARGS__)
#define LS_PP_APPLY_28(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_20(s, __VA_ARGS__)
#define LS_PP_APPLY_29(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_21(s, __VA_ARGS__)
#define LS_PP_APPLY_30(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_22(s, __VA_ARGS__)
#define LS_PP_APPLY_31(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_23(s, __VA_ARGS__)
#define LS_PP_APPLY_32(s, a, b, c, d, e, f, g, h, ...) s a s b s c s d s e s f s g s h LS_PP_APPLY_24(s, __VA_ARGS__)

// LS_PP_EACH for a list of tuples that may be too long, which gives m_TOO_MANY(c).
#define LS_PP_EACH_TUPLE(m, c, ...) LS_PP_EACH_OF(LS_PP_COUNT(__VA_ARGS__))(m, c, 0, __VA_ARGS__)
#define LS_PP_EACH_OF(count) LS_PP_JOIN(LS_PP_COUNT_IS_, LS_PP_FORM_OF(count))(count)
#define LS_PP_COUNT_IS_BARE(count) LS_PP_EACH_##count
#define LS_PP_COUNT_IS_TUPLE(item) LS_PP_TOO_MANY
#define LS_PP_TOO_MANY(m, c, ...) m##_TOO_MANY(c)

// Gives a parsed list, where `m` expands to `, (parts)`.
#define LS_PP_PARSE(m, c, ...) LS_PP_PARSE_END(LS_PP_EACH_OF(LS_PP_COUNT(__VA_ARGS__))(m, c, 0, __VA_ARGS__))
#define LS_PP_PARSE_END(...) LS_PP_COUNTED(__VA_ARGS__)

// LS_PP_EACH for up to 1,024 names and a few more, without their positions. A macro cannot call
// itself, so each 32 names leave the call for the rest unexpanded, and a further scan expands it.
#define LS_PP_EACH_NAME(m, c, ...) LS_PP_JOIN(LS_PP_FIRST_, LS_PP_NAME_33(__VA_ARGS__))(m, c, __VA_ARGS__)
#define LS_PP_NAME_33(...) LS_PP_FORM_OF(LS_PP_PICK(__VA_ARGS__, (), (), (), (), (), (), (), (), (), (), (), \
    (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), ()))
#define LS_PP_FIRST_TUPLE LS_PP_EACH
#define LS_PP_FIRST_BARE(...) LS_PP_SCAN(LS_PP_SCAN(LS_PP_SCAN(LS_PP_SCAN(LS_PP_SCAN(LS_PP_REST(__VA_ARGS__))))))
#define LS_PP_SCAN(...) LS_PP_OPEN(LS_PP_OPEN(LS_PP_OPEN(LS_PP_OPEN(LS_PP_OPEN(LS_PP_OPEN(__VA_ARGS__))))))
#define LS_PP_REST(m, c, ...) LS_PP_JOIN(LS_PP_REST_, LS_PP_NAME_33(__VA_ARGS__))(m, c, __VA_ARGS__)
#define LS_PP_REST_TUPLE LS_PP_EACH
#define LS_PP_REST_BARE(m, c, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, ...) \
    LS_PP_EACH_32(m, c, 0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32) \
    LS_PP_AGAIN LS_PP_NOTHING() ()(m, c, __VA_ARGS__)
#define LS_PP_AGAIN() LS_PP_REST
// clang-format on

// C++ has no compound literals, so lists and temporaries take another form there.
#ifdef __cplusplus
extern "C++" {
template <typename Item, const Item *...Items> struct ls_pp_list {
    static constexpr const Item *items[] = {Items...};
};
template <typename Value> const Value *ls_pp_address(const Value &value) { return &value; }
template <typename Item, size_t Count> const Item *ls_pp_array(const Item (&items)[Count]) {
    return items;
}
}
#define LS_PP_LIST(Item, ...) ls_pp_list<Item, __VA_ARGS__ nullptr>::items
#define LS_PP_TEMPORARY(T, ...) ls_pp_address(T{__VA_ARGS__})
#define LS_PP_MAKE(T, ...) (T{__VA_ARGS__})
#define LS_PP_ARRAY(T, ...) ls_pp_array<T>({__VA_ARGS__})
#define LS_PP_ZERO                                                                                 \
    {}
#define LS_PP_REQUIRE static_assert
#define LS_PP_EXTERN extern "C"
#define LS_PP_DEFINE extern "C"
#else
#define LS_PP_LIST(Item, ...) ((const Item *const[]){__VA_ARGS__ NULL})
#define LS_PP_TEMPORARY(T, ...) (&(const T){__VA_ARGS__})
#define LS_PP_MAKE(T, ...) ((T){__VA_ARGS__})
#define LS_PP_ARRAY(T, ...) ((const T[]){__VA_ARGS__})
#define LS_PP_ZERO                                                                                 \
    { 0 }
#define LS_PP_REQUIRE _Static_assert
#define LS_PP_EXTERN extern
#define LS_PP_DEFINE
#endif

#endif
