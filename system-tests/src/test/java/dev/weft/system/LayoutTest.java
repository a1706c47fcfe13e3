package dev.weft.system;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.scheduling.pool.PoolState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

@AnalyzeClasses(packages = "dev.weft", importOptions = ImportOption.DoNotIncludeTests.class)
class LayoutTest {
    @ArchTest
    static final ArchRule MODULES_DEPEND_DOWNWARDS_AND_NO_SERVICE_ON_ANOTHER = layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .layer("contracts")
            .definedBy("dev.weft.contracts..")
            .layer("scheduling")
            .definedBy("dev.weft.scheduling..")
            .layer("tables")
            .definedBy("dev.weft.tables..")
            .layer("forecasting")
            .definedBy("dev.weft.forecasting..")
            .layer("optimizer")
            .definedBy("dev.weft.optimizer..")
            .layer("platform")
            .definedBy("dev.weft.platform..")
            .layer("simulator")
            .definedBy("dev.weft.simulator..")
            .layer("admission")
            .definedBy("dev.weft.admission..")
            .layer("forecast")
            .definedBy("dev.weft.forecast..")
            .layer("allocator")
            .definedBy("dev.weft.allocator..")
            .layer("executor")
            .definedBy("dev.weft.executor..")
            .layer("gateway")
            .definedBy("dev.weft.gateway..")
            .layer("client")
            .definedBy("dev.weft.client..")
            .layer("offline")
            .definedBy("dev.weft.offline..")
            .layer("stack")
            .definedBy("dev.weft.stack..", "dev.weft.cli.demo")
            .layer("cli")
            .definedBy("dev.weft.cli")
            .ensureAllClassesAreContainedInArchitecture()
            .whereLayer("contracts")
            .mayNotAccessAnyLayer()
            .whereLayer("scheduling")
            .mayNotAccessAnyLayer()
            .whereLayer("forecasting")
            .mayNotAccessAnyLayer()
            .whereLayer("optimizer")
            .mayOnlyAccessLayers("scheduling")
            .whereLayer("platform")
            .mayOnlyAccessLayers("contracts")
            .whereLayer("tables")
            .mayOnlyAccessLayers("contracts")
            .whereLayer("simulator")
            .mayOnlyAccessLayers("contracts", "scheduling", "forecasting", "tables")
            .whereLayer("admission")
            .mayOnlyAccessLayers("contracts", "platform", "scheduling")
            .whereLayer("forecast")
            .mayOnlyAccessLayers("contracts", "platform", "forecasting")
            .whereLayer("allocator")
            .mayOnlyAccessLayers("contracts", "platform", "scheduling", "optimizer")
            .whereLayer("executor")
            .mayOnlyAccessLayers("contracts", "platform")
            .whereLayer("gateway")
            .mayOnlyAccessLayers("contracts", "platform", "tables")
            .whereLayer("client")
            .mayOnlyAccessLayers("contracts")
            .whereLayer("offline")
            .mayOnlyAccessLayers("contracts", "client", "scheduling", "forecasting", "optimizer", "simulator", "tables")
            .whereLayer("offline")
            .mayOnlyBeAccessedByLayers("cli")
            .whereLayer("stack")
            .mayOnlyBeAccessedByLayers("cli")
            .whereLayer("cli")
            .mayNotBeAccessedByAnyLayer();

    @ArchTest
    static final ArchRule THE_CLIENT_AND_THE_OFFLINE_TOOLS_USE_NO_SERVER_LIBRARY = noClasses()
            .that()
            .resideInAnyPackage("dev.weft.contracts..", "dev.weft.client..", "dev.weft.offline..")
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(
                    "org.springframework..",
                    "jakarta.servlet..",
                    "jakarta.persistence..",
                    "org.apache.kafka..",
                    "kafka..",
                    "java.sql..",
                    "javax.sql..",
                    "org.postgresql..",
                    "org.flywaydb..");

    @ArchTest
    static final ArchRule THE_SCHEDULER_AND_THE_ESTIMATORS_USE_THE_JDK_ALONE_AND_NO_IO = classes()
            .that()
            .resideInAnyPackage("dev.weft.scheduling..", "dev.weft.forecasting..")
            .should()
            .onlyDependOnClassesThat()
            .resideInAnyPackage(
                    "dev.weft..", "java.lang..", "java.math..", "java.time..", "java.util..", "org.jspecify..", "");

    @ArchTest
    static final ArchRule THE_SCHEDULER_READS_NO_CLOCK = noClasses()
            .that()
            .resideInAnyPackage("dev.weft.scheduling..", "dev.weft.forecasting..", "dev.weft.allocator.pool..")
            .should()
            .callMethod(Instant.class, "now")
            .orShould()
            .callMethod(InstantSource.class, "system")
            .orShould()
            .callMethod(System.class, "currentTimeMillis")
            .orShould()
            .callMethod(System.class, "nanoTime");

    @ArchTest
    static final ArchRule THE_VERIFIER_SHARES_NO_CODE_WITH_THE_PLANNERS = classes()
            .that()
            .resideInAPackage("dev.weft.scheduling.verify..")
            .should()
            .onlyDependOnClassesThat()
            .resideInAnyPackage(
                    "dev.weft.scheduling.verify..", "dev.weft.scheduling.model..", "java..", "org.jspecify..", "");

    @ArchTest
    static final ArchRule THE_PROTOCOL_WITH_THE_HOSTS_NEEDS_NO_FRAMEWORK = noClasses()
            .that()
            .resideInAPackage("dev.weft.allocator.pool..")
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage("org.springframework..", "org.apache.kafka..", "jakarta..", "dev.weft.platform..");

    @ArchTest
    static final ArchRule THE_PARTS_OF_A_POOL_DEPEND_DOWNWARDS = layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .layer("jobs")
            .definedBy("dev.weft.allocator.pool.jobs")
            .layer("hosts")
            .definedBy("dev.weft.allocator.pool.hosts")
            .layer("records")
            .definedBy("dev.weft.allocator.pool.records")
            .layer("scheduler")
            .definedBy("dev.weft.allocator.pool.scheduler")
            .layer("services")
            .definedBy("dev.weft.allocator.pool.services")
            .layer("restore")
            .definedBy("dev.weft.allocator.pool.restore")
            .layer("monitoring")
            .definedBy("dev.weft.allocator.pool.monitoring")
            .layer("queries")
            .definedBy("dev.weft.allocator.pool.queries")
            .layer("cycle")
            .definedBy("dev.weft.allocator.pool")
            .whereLayer("jobs")
            .mayNotAccessAnyLayer()
            .whereLayer("hosts")
            .mayNotAccessAnyLayer()
            .whereLayer("records")
            .mayOnlyAccessLayers("jobs", "hosts")
            .whereLayer("scheduler")
            .mayOnlyAccessLayers("jobs", "hosts", "records")
            .whereLayer("services")
            .mayOnlyAccessLayers("jobs", "hosts", "records", "scheduler")
            .whereLayer("restore")
            .mayOnlyAccessLayers("jobs", "hosts", "records", "services")
            .whereLayer("monitoring")
            .mayOnlyAccessLayers("jobs", "hosts", "records", "scheduler", "restore")
            .whereLayer("queries")
            .mayOnlyAccessLayers("jobs", "hosts", "records", "services", "restore", "monitoring");

    /** They get a RecordReader. What it hands out can be changed only from inside the package of the records. */
    @ArchTest
    static final ArchRule THE_SCHEDULERS_VIEW_AND_THE_QUERIES_CANNOT_CHANGE_A_POOLS_RECORDS = noClasses()
            .that()
            .resideInAnyPackage("dev.weft.allocator.pool.scheduler", "dev.weft.allocator.pool.queries")
            .should()
            .dependOnClassesThat()
            .belongToAnyOf(PoolRecords.class);

    /** The snapshots change copies of their own. */
    @ArchTest
    static final ArchRule ONLY_ITS_VIEW_CHANGES_THE_SCHEDULERS_STATE = noClasses()
            .that()
            .resideInAPackage("dev.weft.allocator..")
            .and()
            .doNotBelongToAnyOf(SchedulerView.class)
            .and()
            .haveSimpleNameNotEndingWith("Snapshot")
            .should()
            .accessTargetWhere(targetOwner(type(PoolState.class)).and(target(name("apply"))));

    @ArchTest
    static final ArchRule PACKAGES_HAVE_NO_CYCLES =
            slices().matching("dev.weft.(*).(*)..").should().beFreeOfCycles();

    @ArchTest
    static void everyPackageSaysItsJob(JavaClasses product) {
        Path root = Path.of("..");
        Set<String> packages = product.stream()
                .map(type -> type.getPackageName().replace('.', '/'))
                .collect(Collectors.toSet());
        assertThat(packages).isNotEmpty().allSatisfy(name -> {
            try (Stream<Path> modules = Files.find(
                    root,
                    2,
                    (path, attributes) -> Files.exists(path.resolve("src/main/java/" + name + "/package-info.java")))) {
                assertThat(modules).as(name + "/package-info.java").isNotEmpty();
            }
        });
    }
}
