package dev.weft.executor.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.executor.linux.MountTable;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class VisibleMountsTest {
    private final VisibleMounts mounts = new VisibleMounts(MountTable.parse("""
            20 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
            21 20 8:2 / /home rw,nosuid,nodev - ext4 /dev/sda2 rw
            22 20 8:2 /ann /srv/ann's\\040files rw - ext4 /dev/sda2 rw
            23 20 8:2 /ann/.weft/logs /var/log/weft ro - ext4 /dev/sda2 rw
            24 20 0:30 / /mnt/old/disk rw - tmpfs tmpfs rw
            25 20 0:31 / /mnt rw - tmpfs tmpfs rw
            26 20 0:32 / /nfs rw - autofs auto rw
            """));

    @Test
    void aFolderIsFoundWhereverABindMountShowsItOrAPartOfIt() {
        assertThat(mounts.withAliases(Path.of("/home/ann/.weft")).map(Path::toString))
                .containsExactlyInAnyOrder("/home/ann/.weft", "/srv/ann's files/.weft", "/var/log/weft");
    }

    @Test
    void aCoveredMountIsLeftOutAndTheOthersKeepTheirRestrictions() {
        assertThat(mounts.writableMountPoints().stream().map(Path::toString))
                .containsExactlyInAnyOrder("/", "/home", "/srv/ann's files", "/mnt");
        assertThat(mounts.restrictionsAt(Path.of("/home/ann"))).isEqualTo(",nosuid,nodev");
    }
}
