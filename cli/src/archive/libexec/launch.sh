# shellcheck shell=sh
# Starts the weft command's JVM. The script of a checkout and that of the archive both read this file, call find_java,
# set $home and $classes, and call launch.

MIN_JAVA=17

# The checkout, or the unpacked archive.
root=${root:?}
# The folder that holds weft.jar and lib.
home=
# A folder in which to keep class data for these jars, or nothing.
classes=

fail() {
    printf 'weft: %s\n' "$1" >&2
    exit 1
}

# Sets $java. A JDK's release file gives its version without the cost of starting it.
find_java() {
    if [ -n "${JAVA_HOME:-}" ]; then
        java=$JAVA_HOME/bin/java
        [ -x "$java" ] || fail "JAVA_HOME is $JAVA_HOME, which has no bin/java: point it at JDK $MIN_JAVA or newer"
    else
        java=$(command -v java) || fail "no Java was found: install JDK $MIN_JAVA or newer, or set JAVA_HOME"
    fi
    real_java=$(readlink -f "$java")
    release=${real_java%/bin/java}/release
    version=
    if [ -r "$release" ]; then
        version=$(sed -n 's/^JAVA_VERSION="\([0-9][^"]*\)".*/\1/p' "$release")
    fi
    if [ -z "$version" ]; then
        version=$("$java" -version 2>&1 | sed -n 's/.* version "\([0-9][^"]*\)".*/\1/p' | head -n 1)
    fi
    major=${version#1.}
    major=${major%%[!0-9]*}
    [ -n "$major" ] || fail "$java does not run: install JDK $MIN_JAVA or newer, or set JAVA_HOME"
    [ "$major" -ge "$MIN_JAVA" ] ||
        fail "Java $MIN_JAVA or newer is needed, but $java is Java $version: install a newer JDK, or set JAVA_HOME"
}

# Java 17 decodes arguments and file names by the locale, and in the POSIX locale loses all but ASCII.
use_utf8() {
    case ${LC_ALL:-${LC_CTYPE:-${LANG:-}}} in
    C.[Uu][Tt][Ff]*8) ;;
    *) [ "$(locale charmap 2>&1)" = UTF-8 ] || export LC_ALL=C.UTF-8 ;;
    esac
}

# Sets $class_data to a file of the classes that client commands load, which a JVM maps instead of parsing them. It fits
# only the JVM that made it. The command that creates its folder writes it; any other runs without it until it exists.
find_class_data() {
    class_data=
    [ -n "$classes" ] || return 0
    folder=$classes/java-$version
    if [ ! -d "$folder" ] && mkdir -p "$classes" 2>/dev/null && mkdir "$folder" 2>/dev/null; then
        if "$java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:ArchiveClassesAtExit="$folder/draft.jsa" \
            -cp "$home/weft.jar" dev.weft.cli.ClassDataTrainingRun "$root/examples/scenarios/mixed-control.json" \
            </dev/null >"$folder/training.log" 2>&1; then
            mv "$folder/draft.jsa" "$folder/client.jsa" 2>/dev/null || true
        fi
    fi
    if [ -r "$folder/client.jsa" ]; then class_data=$folder/client.jsa; fi
}

launch() {
    use_utf8
    find_class_data

    # Starting is mostly loading classes. The quick compiler alone, and not verifying Weft's own jars, make it far cheaper.
    quick='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote'
    case ${1:-} in
    up | executor) flags="$quick -Xms160m -Xmn64m -XX:MetaspaceSize=256m -XX:+ExitOnOutOfMemoryError" ;;
    plan | compare | bench) flags='-XX:+UseParallelGC' ;;
    replay | forecast) flags='-XX:+UseSerialGC -Xms256m -Xmn128m' ;;
    *) flags=$quick ;;
    esac

    # Java cannot ask for the terminal's width by itself.
    if [ -t 1 ] && size=$(stty -F /dev/tty size 2>/dev/null); then flags="$flags -Dweft.columns=${size#* }"; fi

    set -- -Dweft.launcher="$0" -jar "$home/weft.jar" "$@"
    if [ -n "$class_data" ]; then set -- -XX:SharedArchiveFile="$class_data" "$@"; fi

    set -f
    # shellcheck disable=SC2086 # Both variables are lists of options.
    exec "$java" -Xlog:disable -Xlog:all=warning,cds*=off:stderr -XX:+DisplayVMOutputToStderr -XX:-UsePerfData \
        -Dfile.encoding=UTF-8 $flags ${WEFT_JAVA_OPTS:-} "$@"
}
