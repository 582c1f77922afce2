// Runs a Lua file in a state that has the real tolua++. `open_late()` binds one more package.
#include <cstdio>
#include <lua.hpp>

int tolua_engine_open(lua_State*);
int tolua_late_open(lua_State*);

static int open_late(lua_State* L) {
    tolua_late_open(L);
    return 0;
}

int main(int argc, char** argv) {
    if (argc != 2) {
        std::fprintf(stderr, "usage: %s FILE.lua\n", argv[0]);
        return 2;
    }
    lua_State* L = luaL_newstate();
    luaL_openlibs(L);
    tolua_engine_open(L);
    lua_register(L, "open_late", open_late);
    int failed = luaL_dofile(L, argv[1]);
    if (failed) std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
