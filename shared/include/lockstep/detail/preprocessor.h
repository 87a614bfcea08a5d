// Preprocessor loops behind the declaring macros. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_PREPROCESSOR_H
#define LOCKSTEP_DETAIL_PREPROCESSOR_H

#include <lockstep/detail/compiler.h>

#define LS_PP_JOIN(a, b) LS_PP_JOIN_NOW(a, b)
#define LS_PP_JOIN_NOW(a, b) a##b
#define LS_PP_OPEN(...) __VA_ARGS__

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
#define LS_PP_EXTERN extern "C"
#define LS_PP_DEFINE extern "C"
#else
#define LS_PP_LIST(Item, ...) ((const Item *const[]){__VA_ARGS__ NULL})
#define LS_PP_TEMPORARY(T, ...) (&(const T){__VA_ARGS__})
#define LS_PP_MAKE(T, ...) ((T){__VA_ARGS__})
#define LS_PP_ARRAY(T, ...) ((const T[]){__VA_ARGS__})
#define LS_PP_ZERO                                                                                 \
    { 0 }
#define LS_PP_EXTERN extern
#define LS_PP_DEFINE
#endif

#endif
