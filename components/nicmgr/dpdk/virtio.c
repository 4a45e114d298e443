/* What is particular to virtio. Its vector receive path takes under half the instructions. */
#include "backend.h"

#include <ethdev_driver.h>
#include <interfaces/device.h>

/* The driver's own header, by way of the include folder `config`. */
#include <../drivers/net/virtio/virtqueue.h>

uint64_t __real_virtio_negotiate_features(struct virtio_hw *hw, uint64_t host_features);
uint64_t __wrap_virtio_negotiate_features(struct virtio_hw *hw, uint64_t host_features);

/* That path cannot merge buffers. We never need to, but the driver has no way to decline. */
__attribute__((used)) uint64_t __wrap_virtio_negotiate_features(struct virtio_hw *hw,
                                                                uint64_t host_features)
{
    return __real_virtio_negotiate_features(hw, host_features & ~(1ULL << VIRTIO_NET_F_MRG_RXBUF));
}

const volatile uint16_t *ring_filled_index;
const uint16_t *ring_taken_index;

void virtio_prepare(void)
{
    struct virtio_hw *hw = rte_eth_devices[PORT].data->dev_private;
    const struct virtqueue *queue = hw->vqs[VTNET_SQ_RQ_QUEUE_IDX];

    if (!virtio_with_feature(hw, VIRTIO_F_IOMMU_PLATFORM) && device_has_iommu() == 1)
        puts("this virtio device bypasses the IOMMU, so the manager is trusted with all memory");
    if (virtio_with_packed_queue(hw))
        return;
    ring_filled_index = &queue->vq_split.ring.used->idx;
    ring_taken_index = &queue->vq_used_cons_idx;
    /* It fills the whole ring, and a larger one would take the tenants' buffers. */
    hw->use_vec_rx = !hw->use_inorder_rx && queue->vq_nentries <= RING_DESCRIPTORS;
}
