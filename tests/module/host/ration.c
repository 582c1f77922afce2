/* `ration(n, f)` calls `f` protected, and refuses every allocation after the first `n`, as a host's limit would. */
#include <lauxlib.h>

static lua_Alloc inner;
static lua_Integer left;

static void* rationed(void* data, void* block, size_t old_size, size_t size) {
    int grows = size > (block ? old_size : 0);
    return grows && left-- <= 0 ? NULL : inner(data, block, old_size, size);
}

static int ration(lua_State* L) {
    void* data;
    left = luaL_checkinteger(L, 1);
    lua_settop(L, 2);
    inner = lua_getallocf(L, &data);
    lua_setallocf(L, rationed, data);
    int status = lua_pcall(L, 0, 1, 0);
    lua_setallocf(L, inner, data);
    lua_pushboolean(L, status == 0);
    lua_insert(L, -2);
    return 2;
}

int luaopen_ration(lua_State* L) {
    lua_pushcfunction(L, ration);
    return 1;
}
