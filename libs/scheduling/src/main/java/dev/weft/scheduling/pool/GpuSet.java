package dev.weft.scheduling.pool;

import java.util.Arrays;
import java.util.stream.IntStream;

/** A mutable set of a pool's GPUs. It has a bit mask for each host id, so that a whole host takes one operation. */
public final class GpuSet {
    private final long[] masks;

    public GpuSet(HostSizes sizes) {
        this(new long[sizes.hosts()]);
    }

    private GpuSet(long[] masks) {
        this.masks = masks;
    }

    public GpuSet copy() {
        return new GpuSet(masks.clone());
    }

    long mask(int host) {
        return masks[host];
    }

    public GpuSet add(Block.Part part) {
        masks[part.host()] |= part.gpus();
        return this;
    }

    public GpuSet add(Block block) {
        block.parts().forEach(this::add);
        return this;
    }

    public GpuSet remove(Block.Part part) {
        masks[part.host()] &= ~part.gpus();
        return this;
    }

    public GpuSet remove(Block block) {
        block.parts().forEach(this::remove);
        return this;
    }

    public GpuSet remove(GpuSet others) {
        Arrays.setAll(masks, host -> masks[host] & ~others.masks[host]);
        return this;
    }

    public GpuSet retain(Block block) {
        return remove(copy().remove(block));
    }

    /** How many of the part's GPUs are among these. */
    public int count(Block.Part part) {
        return Long.bitCount(masks[part.host()] & part.gpus());
    }

    public int count(Block block) {
        int count = 0;
        for (Block.Part part : block.parts()) {
            count += count(part);
        }
        return count;
    }

    public int count() {
        int count = 0;
        for (long mask : masks) {
            count += Long.bitCount(mask);
        }
        return count;
    }

    public boolean contains(Block block) {
        return count(block) == block.width();
    }

    public Block toBlock() {
        return new Block(IntStream.range(0, masks.length)
                .filter(host -> masks[host] != 0)
                .mapToObj(host -> new Block.Part(host, masks[host]))
                .toList());
    }
}
