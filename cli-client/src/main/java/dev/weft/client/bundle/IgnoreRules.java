package dev.weft.client.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * The gitignore rules that apply in one folder, of which the last that matches decides. JGit has these too, but it would
 * start the logging framework in a client command.
 */
record IgnoreRules(List<Rule> rules) {

    /** In order: a whole step of stars before a slash or at the end, stars, a set, an escape, and any other character. */
    private static final Pattern TOKEN = Pattern.compile(
            "(?<steps>(?<![^/])\\*{2,}(?:/|$))|\\*+"
                    + "|\\[(?<not>[!^]?+)(?<set>]?+(?:\\[:\\w+:]|\\\\.|[^]\\\\])*+)]|\\\\.|.",
            Pattern.DOTALL);

    private static final Pattern SET_MEMBER = Pattern.compile("\\[:(\\w)(\\w*):]|\\\\?(.)");
    private static final String NEVER = "(?!)";

    record Rule(Path base, Pattern pattern, boolean foldersOnly, boolean keeps) {}

    /** The rules from above the folder, if it is inside a Git working tree. */
    static IgnoreRules above(Path folder) throws IOException {
        Path top = folder;
        while (top != null && !Files.exists(top.resolve(".git"))) {
            top = top.getParent();
        }
        var rules = new IgnoreRules(List.of());
        if (top == null) {
            return rules;
        }
        for (Path at = top; !at.equals(folder); at = at.resolve(folder.getName(at.getNameCount()))) {
            rules = rules.within(at);
        }
        return rules;
    }

    /** Adds the folder's own rules, and those of its repository if it is the top of one. */
    IgnoreRules within(Path folder) throws IOException {
        // In a submodule or a linked worktree, .git is a file. A worktree shares its main repository's excludes.
        Path git = follow(folder.resolve(".git"), "gitdir: ").orElse(folder.resolve(".git"));
        Path common = follow(git.resolve("commondir"), "").orElse(git);
        return with(folder, common.resolve("info/exclude")).with(folder, folder.resolve(".gitignore"));
    }

    /** The path that the file holds after the prefix, which may be relative to the file's folder. */
    private static Optional<Path> follow(Path file, String prefix) throws IOException {
        if (!Files.isRegularFile(file)) {
            return Optional.empty();
        }
        return new String(Files.readAllBytes(file), UTF_8)
                .lines()
                .findFirst()
                .filter(line -> line.startsWith(prefix) && line.indexOf(0) < 0)
                .map(line -> file.resolveSibling(line.substring(prefix.length())));
    }

    boolean ignores(Path path, boolean isFolder) {
        for (int index = rules.size() - 1; index >= 0; index--) {
            Rule rule = rules.get(index);
            if ((isFolder || !rule.foldersOnly())
                    && rule.pattern()
                            .matcher(rule.base().relativize(path).toString())
                            .matches()) {
                return !rule.keeps();
            }
        }
        return false;
    }

    private IgnoreRules with(Path base, Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            return this;
        }
        List<Rule> all = new ArrayList<>(rules);
        new String(Files.readAllBytes(file), UTF_8)
                .replaceFirst("^\uFEFF", "")
                .lines()
                .map(line -> line.replaceFirst("(?<!\\\\) +$", ""))
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .forEach(line -> all.add(rule(base, line)));
        return new IgnoreRules(all);
    }

    private static Rule rule(Path base, String line) {
        String glob = line.replaceFirst("^!", "").replaceFirst("/$", "");
        // A pattern without a slash matches at any depth.
        var regex = new StringBuilder(glob.contains("/") ? "" : "(?:.*/)?");
        for (Matcher token = TOKEN.matcher(glob.replaceFirst("^/", "")); token.find(); ) {
            regex.append(regexOf(token));
        }
        Pattern pattern;
        try {
            pattern = Pattern.compile(regex.toString(), Pattern.DOTALL);
        } catch (PatternSyntaxException malformedSet) {
            pattern = Pattern.compile(NEVER);
        }
        return new Rule(base, pattern, line.endsWith("/"), line.startsWith("!"));
    }

    private static String regexOf(Matcher token) {
        String text = token.group();
        if (token.group("steps") != null) {
            return text.endsWith("/") ? "(?:.*/)?" : ".*";
        } else if (token.group("set") != null) {
            return "(?!/)[" + (token.group("not").isEmpty() ? "" : "^") + members(token.group("set")) + "]";
        } else if (text.startsWith("*")) {
            return "[^/]*";
        }
        return switch (text) {
            case "?" -> "[^/]";
            case "[", "\\" -> NEVER;
            default -> Pattern.quote(text.replaceFirst("^\\\\", ""));
        };
    }

    private static String members(String set) {
        var regex = new StringBuilder();
        for (Matcher member = SET_MEMBER.matcher(set); member.find(); ) {
            if (member.group(1) != null) {
                String name = Character.toUpperCase(member.group(1).charAt(0)) + member.group(2);
                regex.append("\\p{").append(name.replace("Xd", "XD")).append('}');
            } else if (member.group().equals("-")) {
                regex.append('-');
            } else {
                regex.append("\\x{%x}".formatted(member.group(3).codePointAt(0)));
            }
        }
        return regex.toString();
    }
}
