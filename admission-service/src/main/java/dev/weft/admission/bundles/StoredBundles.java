package dev.weft.admission.bundles;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.files.BundleView;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.files.StoredBundle;
import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.platform.retention.Expiry;
import dev.weft.platform.web.ApiException;
import java.io.ByteArrayOutputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.unit.DataSize;

/** Each user's bundles. Every look-up names the owner, so nobody can use or detect another user's. */
@Service
public class StoredBundles {

    private static final String UNUSED = "not exists (select from bundle_in_use as used"
            + " where used.owner = bundle.owner and used.id = bundle.id)";

    public static final Expiry EXPIRY = new Expiry("bundle", "used_at < ? and " + UNUSED, Duration.ofDays(30));

    public static final Expiry UNFINISHED = new Expiry("bundle", "used_at < ? and received < size", Duration.ofDays(1));

    /** One user may fill a quarter of the store. */
    private static final int QUOTA_DIVISOR = 4;

    /** A smaller bundle counts as this much, which bounds their number too. */
    private static final int MIN_COUNTED_BYTES = 64 << 10;

    /** A backup holds hundreds of a table's rows in memory at once, so they are small. */
    private static final int CHUNK_BYTES = 32 << 10;

    private static final int READ_BYTES = 1 << 20;

    private final JdbcTemplate jdbc;
    private final long maxBytes;
    private final long maxBytesPerUser;

    StoredBundles(JdbcTemplate jdbc, @Value("${weft.admission.bundle-storage}") DataSize storage) {
        this.jdbc = jdbc;
        this.maxBytes = storage.toBytes();
        this.maxBytesPerUser = Math.max(maxBytes / QUOTA_DIVISOR, Bundles.MAX_ARCHIVE_BYTES);
        if (maxBytes < Bundles.MAX_ARCHIVE_BYTES) {
            throw new IllegalArgumentException(
                    "weft.admission.bundle-storage must be at least 272MB, the largest bundle");
        }
    }

    /** Starts an upload, or returns how much of it is here already. */
    @Transactional
    BundleView begin(String owner, String id, int size) {
        // One at a time, or uploads side by side could exceed a limit.
        jdbc.queryForList("select pg_advisory_xact_lock('bundle'::regclass::oid::int, 0)");
        jdbc.update("delete from bundle where owner = ? and id = ? and size <> ? and received < size", owner, id, size);
        if (jdbc.update("update bundle set used_at = now() where owner = ? and id = ?", owner, id) == 0) {
            makeRoom(owner, size);
            jdbc.update("insert into bundle values (?, ?, ?, 0, now())", owner, id, size);
        }
        BundleView bundle = find(owner, id, "").orElseThrow();
        if (bundle.size() != size) {
            throw ApiException.invalid("size", "must be " + bundle.size() + ", the length of the archive with this id");
        }
        return bundle;
    }

    /**
     * Adds a piece if it is the next one. Any other is ignored, so a request may be repeated, and two clients may upload
     * the same archive at once.
     */
    @Transactional(noRollbackFor = ApiException.class)
    BundleView append(String owner, String id, int offset, byte[] piece) {
        BundleView bundle = find(owner, id, " for update")
                .orElseThrow(() -> new ApiException(
                        HttpStatus.NOT_FOUND, Bundles.NO_SUCH_BUNDLE, "no upload of this bundle has been started"));
        if (offset != bundle.received()) {
            return bundle;
        }
        int end = offset + piece.length;
        if (end > bundle.size()) {
            throw ApiException.invalid("offset", "and the piece's length exceed the bundle's size, " + bundle.size());
        }
        List<Object[]> chunks = new ArrayList<>();
        for (int start = 0; start < piece.length; start += CHUNK_BYTES) {
            byte[] bytes = Arrays.copyOfRange(piece, start, Math.min(piece.length, start + CHUNK_BYTES));
            chunks.add(new Object[] {owner, id, offset + start, bytes});
        }
        if (end < bundle.size() && piece.length % CHUNK_BYTES != 0) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "bad_request", "every piece but the last must be a multiple of 32 KiB");
        }
        jdbc.batchUpdate("insert into bundle_chunk values (?, ?, ?, ?)", chunks);
        if (end == bundle.size() && !hash(owner, id, end).equals(id)) {
            jdbc.update("delete from bundle where owner = ? and id = ?", owner, id);
            throw new ApiException(
                    HttpStatus.UNPROCESSABLE_CONTENT,
                    "wrong_hash",
                    "the id is not the SHA-256 of the bytes that were sent, so they were dropped");
        }
        jdbc.update("update bundle set received = ?, used_at = now() where owner = ? and id = ?", end, owner, id);
        return new BundleView(id, bundle.size(), end);
    }

    /** Refuses work whose bundle its owner has not uploaded, and keeps the bundle from being deleted meanwhile. */
    public void check(LaunchSpec launch, String owner) {
        String id = launch.bundle();
        if (id == null) {
            return;
        }
        jdbc.update(
                "update bundle set used_at = now() where owner = ? and id = ? and used_at < now() - interval '1 minute'",
                owner,
                id);
        // The lock makes a deletion wait until this work is committed.
        var unused = whole(owner, id, " for key share");
    }

    /** The owner's bundles, by id. */
    Page<StoredBundle> list(String owner, String after, int limit) {
        List<StoredBundle> found = jdbc.query(
                "select id, size, received, used_at, not (" + UNUSED
                        + ") from bundle where owner = ? and id > ? order by id limit ?",
                (row, number) -> new StoredBundle(
                        row.getString(1),
                        row.getInt(2),
                        row.getInt(3),
                        row.getTimestamp(4).toInstant(),
                        row.getBoolean(5)),
                owner,
                after,
                limit + 1);
        return Page.first(limit, found, StoredBundle::id);
    }

    @Transactional
    void delete(String owner, String id) {
        if (find(owner, id, " for update").isEmpty()) {
            throw new ApiException(HttpStatus.NOT_FOUND, Bundles.NO_SUCH_BUNDLE, owner + " has no bundle " + id);
        } else if (jdbc.update("delete from bundle where owner = ? and id = ? and " + UNUSED, owner, id) == 0) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "bundle_in_use",
                    "an unended job, a service or its rollback needs the bundle " + id);
        }
    }

    /** The length of an archive that is whole. */
    public int size(String owner, String id) {
        return whole(owner, id, "").size();
    }

    private BundleView whole(String owner, String id, String lock) {
        return find(owner, id, " and received = size" + lock)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.UNPROCESSABLE_CONTENT,
                        Bundles.NO_SUCH_BUNDLE,
                        owner + " has no bundle " + id + ": upload the folder again",
                        "bundle"));
    }

    /** Whether the service runs this bundle, or would after a rollback. */
    public boolean isOfService(String service, String owner, String id) {
        return !jdbc.queryForList(
                        "select id from bundle_of_service where service = ? and owner = ? and id = ?",
                        service,
                        owner,
                        id)
                .isEmpty();
    }

    /** The next part of an archive. The offset is 0, or where an earlier part ended. */
    public byte[] read(String owner, String id, int offset) {
        var part = new ByteArrayOutputStream();
        jdbc.query(
                "select bytes from bundle_chunk where owner = ? and id = ? and start >= ? and start < ? order by start",
                row -> {
                    part.writeBytes(row.getBytes(1));
                },
                owner,
                id,
                offset,
                (long) offset + READ_BYTES);
        return part.toByteArray();
    }

    private String hash(String owner, String id, int size) {
        MessageDigest digest = Sha256.digest();
        for (int offset = 0; offset < size; offset += READ_BYTES) {
            digest.update(read(owner, id, offset));
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    private void makeRoom(String owner, int size) {
        int wanted = Math.max(size, MIN_COUNTED_BYTES);
        String taken = " of code, and that is taken by unended jobs, services and the last ten minutes' uploads";
        if (!shrinkTo(maxBytesPerUser - wanted, "owner = ?", owner)) {
            throw tooMany(owner + " may store " + ByteSizes.format(maxBytesPerUser) + taken
                    + ": see them with `weft bundle list`, and make room with `weft bundle delete`");
        } else if (!shrinkTo(maxBytes - wanted, "true")) {
            throw tooMany("all users together may store " + ByteSizes.format(maxBytes) + taken
                    + ": try again later, or ask an admin to raise weft.admission.bundle-storage");
        }
    }

    /**
     * Deletes the least recently used of the bundles that meet the condition, and returns whether the rest fit. One that
     * was just uploaded stays, since its job is about to come.
     */
    private boolean shrinkTo(long limit, String condition, Object... arguments) {
        String counted = "greatest(size, " + MIN_COUNTED_BYTES + ")";
        long stored = requireNonNull(jdbc.queryForObject(
                "select coalesce(sum(" + counted + "), 0) from bundle where " + condition, Long.class, arguments));
        while (stored > limit) {
            List<Long> freed = jdbc.query(
                    "delete from bundle where ctid = (select ctid from bundle where " + condition
                            + " and used_at < now() - interval '10 minutes' and " + UNUSED
                            + " order by used_at limit 1 for update skip locked) returning " + counted,
                    (row, number) -> row.getLong(1),
                    arguments);
            if (freed.isEmpty()) {
                return false;
            }
            stored -= freed.get(0);
        }
        return true;
    }

    private static ApiException tooMany(String message) {
        return new ApiException(HttpStatus.CONFLICT, "too_many_bundles", message);
    }

    private Optional<BundleView> find(String owner, String id, String more) {
        return jdbc
                .query(
                        "select size, received from bundle where owner = ? and id = ?" + more,
                        (row, number) -> new BundleView(id, row.getInt(1), row.getInt(2)),
                        owner,
                        id)
                .stream()
                .findFirst();
    }
}
