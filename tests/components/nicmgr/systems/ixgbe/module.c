/* The mock has no module to read, so the driver is simply told that it has one of two speeds. */
#if __has_include(<ixgbe_type.h>) /* lint has no DPDK here */
#include <ixgbe_type.h>

s32 __real_ixgbe_init_shared_code(struct ixgbe_hw *hw);

s32 __wrap_ixgbe_init_shared_code(struct ixgbe_hw *hw)
{
    hw->phy.multispeed_fiber = true;
    return __real_ixgbe_init_shared_code(hw);
}
#endif
