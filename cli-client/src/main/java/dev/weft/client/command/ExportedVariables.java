package dev.weft.client.command;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Chooses which of the caller's variables a job gets. */
public final class ExportedVariables {

    /** These describe the caller's machine, account, login session or enclosing job, and would be wrong in the job. */
    private static final Pattern CALLERS_OWN = Pattern.compile(String.join(
            "|",
            "_|PWD|OLDPWD|SHLVL|HOME|USER|LOGNAME|MAIL|HOST|HOSTNAME|TMPDIR|TMP|TEMP|SUDO_.*",
            "DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|SESSION_MANAGER|DBUS_.*|XDG_(RUNTIME_DIR|SESSION_.*|SEAT|VTNR)",
            "SSH_.*|GPG_(TTY|AGENT_INFO)|KRB5CCNAME|TMUX|TMUX_PANE|STY|TERM|COLORTERM|COLUMNS|LINES",
            "MASTER_(ADDR|PORT)|(NODE_|LOCAL_)?RANK|(LOCAL_)?WORLD_SIZE|PET_.*|SLURMD?_.*|CUDA_MPS_.*"));

    /** These name the host's programs and libraries, and would hide an image's own. */
    private static final Pattern HOSTS_SOFTWARE =
            Pattern.compile(".*PATH|(PYTHON|JAVA_|CUDA_)HOME|VIRTUAL_ENV.*|_?CONDA_.*|LD_.*|SHELL");

    /** A token that the gateway has issued, or any token that carries the pin of a stack's key. */
    private static final Pattern TOKEN = Pattern.compile("weft_\\p{XDigit}{64}|\\.pin-\\p{XDigit}{64}");

    /** A shorter token could be part of an ordinary value by chance. */
    private static final int MIN_TOKEN_CHARS = 16;

    private ExportedVariables() {}

    /** As {@link #select}, but {@code ALL} also leaves out the paths of the host's software. */
    static Map<String, String> selectForContainer(String spec, Map<String, String> environment) {
        Map<String, String> portable = new TreeMap<>(environment);
        List<String> named = List.of(spec.split(",", -1));
        portable.keySet().removeIf(name -> HOSTS_SOFTWARE.matcher(name).matches() && !named.contains(name));
        return select(spec, portable);
    }

    /**
     * Reads a list such as {@code PATH,VIRTUAL_ENV} or {@code ALL,SEED=1}. {@code ALL} stands for every variable that can
     * mean the same on another host and holds no Weft token, and {@code NONE} for none. A variable that is named is passed even if {@code ALL}
     * would leave it out.
     *
     * @throws CommandException if a named variable is not set, or is one that a job may not have
     */
    public static Map<String, String> select(String spec, Map<String, String> environment) {
        Map<String, String> selected = new TreeMap<>();
        for (String item : spec.split(",", -1)) {
            if (item.equalsIgnoreCase("ALL")) {
                environment.forEach((name, value) -> {
                    if (travels(name, value) && !holdsToken(value, environment)) {
                        selected.putIfAbsent(name, value);
                    }
                });
            } else if (!item.equalsIgnoreCase("NONE")) {
                int equals = item.indexOf('=');
                String name = equals < 0 ? item : item.substring(0, equals);
                String value = equals < 0 ? environment.get(name) : item.substring(equals + 1);
                try {
                    checkName(name);
                } catch (InvalidRequestException refused) {
                    throw CommandException.badInput(Text.printable("--export: " + refused.getMessage()));
                }
                if (value == null) {
                    throw CommandException.badInput("--export: " + name + " is not set here");
                }
                selected.put(name, value);
            }
        }
        return selected;
    }

    private static boolean travels(String name, String value) {
        try {
            checkName(name);
        } catch (InvalidRequestException refused) {
            return false;
        }
        return !CALLERS_OWN.matcher(name).matches() && value.length() <= TextFormat.VARIABLE_VALUE.maxChars();
    }

    /** A shell often keeps a token under another name too, or inside a header or a connection string. */
    private static boolean holdsToken(String value, Map<String, String> environment) {
        String own =
                PublicKeyPin.strip(environment.getOrDefault("WEFT_TOKEN", "").strip());
        return TOKEN.matcher(value).find() || (own.length() >= MIN_TOKEN_CHARS && value.contains(own));
    }

    private static void checkName(String name) {
        var unused = TextFormat.VARIABLE_NAME.read(new JsonField("\"" + name + "\"", Json.MAPPER.stringNode(name)));
    }
}
