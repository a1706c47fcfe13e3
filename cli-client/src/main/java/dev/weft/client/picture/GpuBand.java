package dev.weft.client.picture;

import dev.weft.client.picture.GridPicture.Host;
import java.util.ArrayList;
import java.util.List;

/** The GPUs that one line of a picture shows. */
record GpuBand(String label, int firstGpu, int gpus) {
    /** The most lines in a picture. */
    private static final int MAX_BANDS = 64;

    /** In characters. */
    private static final int MAX_NAME = 16;

    static List<GpuBand> of(List<Host> hosts) {
        return hosts.stream().mapToInt(Host::gpus).sum() <= MAX_BANDS ? perGpu(hosts) : perGroupOfHosts(hosts);
    }

    private static List<GpuBand> perGpu(List<Host> hosts) {
        int nameWidth = Math.min(
                MAX_NAME,
                hosts.stream().mapToInt(host -> Labels.width(host.name())).max().orElse(1));
        List<GpuBand> bands = new ArrayList<>();
        for (Host host : hosts) {
            for (int gpu = 0; gpu < host.gpus(); gpu++) {
                String name = Labels.fit(gpu == 0 ? host.name() : "", nameWidth);
                bands.add(new GpuBand("%s %2d".formatted(name, gpu), bands.size(), 1));
            }
        }
        return bands;
    }

    private static List<GpuBand> perGroupOfHosts(List<Host> hosts) {
        int groupSize = (hosts.size() + MAX_BANDS - 1) / MAX_BANDS;
        List<GpuBand> bands = new ArrayList<>();
        int firstGpu = 0;
        for (int first = 0; first < hosts.size(); first += groupSize) {
            List<Host> group = hosts.subList(first, Math.min(hosts.size(), first + groupSize));
            int gpus = group.stream().mapToInt(Host::gpus).sum();
            String name = Labels.fit(group.get(0).name(), MAX_NAME).stripTrailing();
            if (gpus > 0) {
                bands.add(new GpuBand(group.size() == 1 ? name : name + " +" + (group.size() - 1), firstGpu, gpus));
            }
            firstGpu += gpus;
        }
        return bands;
    }
}
