package dev.weft.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;

/** A second copy of Weft's classes, from whose bytecode some checks are removed as they load. */
final class MutatingClassLoader extends ClassLoader {
    /**
     * In the methods of {@code type} whose names contain {@code method}, each call of the method {@code call} returns
     * {@code answer}.
     */
    record RemovedCheck(Class<?> type, String method, String call, boolean answer) {}

    private final List<RemovedCheck> checks;
    private final Set<RemovedCheck> removed = new HashSet<>();

    private MutatingClassLoader(List<RemovedCheck> checks) {
        super(MutatingClassLoader.class.getClassLoader());
        this.checks = checks;
    }

    @SuppressWarnings("unchecked")
    static LongFunction<Optional<String>> with(RemovedCheck... checks) throws ReflectiveOperationException {
        var mutant = new MutatingClassLoader(List.of(checks));
        for (RemovedCheck check : checks) {
            mutant.loadClass(check.type().getName());
        }
        assertThat(mutant.removed).as("the checks that were found").containsExactlyInAnyOrder(checks);
        return (LongFunction<Optional<String>>)
                mutant.loadClass(SeedRunner.class.getName()).getConstructor().newInstance();
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("dev.weft.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try (InputStream file = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] code = file.readAllBytes();
            for (RemovedCheck check : checks) {
                code = check.type().getName().equals(name) ? apply(check, code) : code;
            }
            return defineClass(name, code, 0, code.length);
        } catch (IOException unreadable) {
            throw new ClassNotFoundException(name, unreadable);
        }
    }

    private byte[] apply(RemovedCheck check, byte[] code) {
        var writer = new ClassWriter(0);
        var visitor = new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                MethodVisitor method = super.visitMethod(access, name, type, generic, thrown);
                return name.contains(check.method()) ? new ResultReplacer(check, method) : method;
            }
        };
        new ClassReader(code).accept(visitor, 0);
        return writer.toByteArray();
    }

    private final class ResultReplacer extends MethodVisitor {
        private final RemovedCheck check;

        ResultReplacer(RemovedCheck check, MethodVisitor method) {
            super(Opcodes.ASM9, method);
            this.check = check;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            super.visitMethodInsn(opcode, owner, name, type, isInterface);
            if (name.equals(check.call())) {
                super.visitInsn(Opcodes.POP);
                super.visitInsn(check.answer() ? Opcodes.ICONST_1 : Opcodes.ICONST_0);
                removed.add(check);
            }
        }
    }
}
