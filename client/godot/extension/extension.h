// The one function that the extension exports, which lockstep.gdextension names.
#ifndef LS_GODOT_EXTENSION_H
#define LS_GODOT_EXTENSION_H

#include <gdextension_interface.h>
#include <lockstep/common.h>

LS_API GDExtensionBool ls_godot_init(GDExtensionInterfaceGetProcAddress find,
                                     GDExtensionClassLibraryPtr library,
                                     GDExtensionInitialization *initialization);

#endif
