lockstep_part(ls_room_task ls_recorder ls_log ls_transport ls_secure ls_message ls_os PkgConfig::uv
              PkgConfig::jansson)

if(LOCKSTEP_HTTP)
  lockstep_dependency(websockets libwebsockets)
  lockstep_dependency(curl libcurl)
  lockstep_dependency(ssl libssl)
  target_link_libraries(ls_host PRIVATE PkgConfig::websockets PkgConfig::curl PkgConfig::ssl)
  target_sources(ls_host PRIVATE
    http/admin.c http/admin_request.c http/listener.c http/metrics.c http/request.c
    http/request_line.c http/response.c http/room_data.c http/routes.c
    http/webhook.c http/websocket.c)
  lockstep_embed(ls_host ls_page_files "${PROJECT_SOURCE_DIR}/client/web"
                 *.html *.css *.svg *.png lib/*.js page/*.js)
else()
  target_sources(ls_host PRIVATE http/absent.c)
endif()
