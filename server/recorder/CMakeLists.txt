lockstep_part(ls_replay)
lockstep_server_only(resume.c retention.c)
# What local play takes into the client library.
lockstep_split_part(file_recorder SOURCES recorder.c disk_worker.c LIBRARIES ls_recording ls_os)
