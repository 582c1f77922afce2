// Prints the milliseconds that installing takes, and checks the binding.
#include <chrono>
#include <cstdio>
#include <lua.hpp>

int tolua_engine_open(lua_State* L);

int main() {
    lua_State* L = luaL_newstate();
    luaL_openlibs(L);
    auto start = std::chrono::steady_clock::now();
#ifndef UNBOUND
    tolua_engine_open(L);
#endif
    std::printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    if (luaL_dofile(L, "check.lua") == 0) return 0;
    std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
    return 1;
}
