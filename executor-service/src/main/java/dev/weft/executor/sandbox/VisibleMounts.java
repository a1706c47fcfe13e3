package dev.weft.executor.sandbox;

import dev.weft.executor.linux.MountTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The mounts that a path can resolve to, which leaves out those that other mounts cover. */
final class VisibleMounts {
    private static final List<String> RESTRICTIONS = List.of("nosuid", "nodev", "noexec");

    /** @param root the folder of the file system that is shown at {@code point} */
    private record Row(
            String id, String parent, String device, Path root, Path point, List<String> options, String type) {}

    private final List<Row> visible = new ArrayList<>();

    VisibleMounts(MountTable table) {
        List<Row> rows = table.lines().stream().map(VisibleMounts::row).toList();
        Set<String> ids = rows.stream().map(Row::id).collect(Collectors.toSet());
        Map<String, List<Row>> children =
                rows.stream().filter(row -> !row.id().equals(row.parent())).collect(Collectors.groupingBy(Row::parent));
        rows.stream()
                .filter(row -> !ids.contains(row.parent()) || row.id().equals(row.parent()))
                .forEach(root -> descend(root, children));
    }

    static VisibleMounts read() throws IOException {
        return new VisibleMounts(MountTable.of("self"));
    }

    /** Leaves out an automounter's placeholders, which hold no files. */
    List<Path> writableMountPoints() {
        return visible.stream()
                .filter(row -> row.options().contains("rw") && !row.type().equals("autofs"))
                .map(Row::point)
                .toList();
    }

    boolean isMountPoint(Path path) {
        return visible.stream().anyMatch(row -> row.point().equals(path));
    }

    /** The options of the path's mount that a remount in a user namespace must keep, each preceded by a comma. */
    String restrictionsAt(Path path) {
        return holder(path).stream()
                .flatMap(row -> row.options().stream())
                .filter(RESTRICTIONS::contains)
                .map(option -> "," + option)
                .collect(Collectors.joining());
    }

    /** Returns the path, and every other path at which a bind mount shows it or a part of it. */
    Stream<Path> withAliases(Path path) {
        Stream<Path> aliases = holder(path).stream().flatMap(holder -> {
            Path inside = holder.root().resolve(holder.point().relativize(path));
            return visible.stream()
                    .filter(row -> row.device().equals(holder.device()))
                    .flatMap(row -> shownAt(row, inside).stream()
                            .filter(alias -> holder(alias).equals(Optional.of(row))));
        });
        return Stream.concat(Stream.of(path), aliases).distinct();
    }

    private static Optional<Path> shownAt(Row row, Path inside) {
        if (inside.startsWith(row.root())) {
            return Optional.of(row.point().resolve(row.root().relativize(inside)));
        }
        return row.root().startsWith(inside) ? Optional.of(row.point()) : Optional.empty();
    }

    private Optional<Row> holder(Path path) {
        return visible.stream()
                .filter(row -> path.startsWith(row.point()))
                .max(Comparator.comparingInt(row -> row.point().getNameCount()));
    }

    private void descend(Row mount, Map<String, List<Row>> children) {
        List<Row> below = children.getOrDefault(mount.id(), List.of());
        Set<Path> points = below.stream().map(Row::point).collect(Collectors.toSet());
        if (!points.contains(mount.point())) {
            visible.add(mount);
        }
        below.stream()
                .filter(child -> !FileLookups.isBelowAny(child.point(), points))
                .forEach(row -> descend(row, children));
    }

    private static Row row(MountTable.Line line) {
        return new Row(
                line.id(),
                line.parent(),
                line.device(),
                Path.of(line.root()),
                Path.of(line.point()),
                line.options(),
                line.type());
    }
}
