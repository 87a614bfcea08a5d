lockstep_add_game(ledger ledger.c)

# A balance patch, and two mistakes: the same patch and a new field, each with no new rules version.
lockstep_add_game(ledger_patched ledger.c)
target_compile_definitions(ledger_patched PRIVATE LEDGER_RULES=2 LEDGER_FEE=1)
lockstep_add_game(ledger_unannounced ledger.c)
target_compile_definitions(ledger_unannounced PRIVATE LEDGER_FEE=1)
lockstep_add_game(ledger_reshaped ledger.c)
target_compile_definitions(ledger_reshaped PRIVATE LEDGER_RESHAPED)
