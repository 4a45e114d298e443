/* Runs the Lua script that the param `script` names. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    lua_State *lua = luaL_newstate();

    if (!lua)
        return 1;
    luaL_openlibs(lua);
    const int has_failed = luaL_dofile(lua, getenv("script"));

    if (has_failed)
        (void)fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return has_failed;
}
