#include <interfaces/vault.h>

long serve_vault_open(void)
{
    return 0;
}
