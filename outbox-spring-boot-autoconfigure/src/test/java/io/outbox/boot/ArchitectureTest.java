package io.outbox.boot;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.jdbc.OutboxStatus;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcOperations;

class ArchitectureTest {

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("testservers"))
            .importPackages("io.outbox");

    @Test
    void theApiNeedsNoLibraryButJSpecify() {
        classes()
                .that()
                .resideInAnyPackage("io.outbox", "io.outbox.sink")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.outbox", "io.outbox.sink", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void theRelayDoesNotKnowKafkaOrBoot() {
        noClasses()
                .that()
                .resideInAPackage("io.outbox.jdbc..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.outbox.kafka..",
                        "io.outbox.rabbitmq..",
                        "io.outbox.boot..",
                        "org.apache.kafka..",
                        "com.rabbitmq..",
                        "org.springframework.boot..")
                .check(PRODUCT);
    }

    @Test
    void theSinkDoesNotKnowSqlOrSpring() {
        noClasses()
                .that()
                .resideInAnyPackage("io.outbox.kafka..", "io.outbox.rabbitmq..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.outbox.jdbc..", "io.outbox.boot..", "java.sql..", "org.springframework..")
                .check(PRODUCT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"io.outbox.jdbc", "io.outbox.capture"})
    void onlyItsOwnModuleUsesAnInternalPackage(String module) {
        noClasses()
                .that()
                .resideOutsideOfPackage(module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(module + ".internal..")
                .check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource({
        "io.outbox.jdbc.internal.store.postgresql, io.outbox.jdbc.internal.store.factory.StoreFactory",
        "io.outbox.jdbc.internal.store.mysql, io.outbox.jdbc.internal.store.factory.StoreFactory",
        "io.outbox.jdbc.internal.store.h2, io.outbox.jdbc.internal.store.factory.StoreFactory",
        "io.outbox.capture.internal.postgresql, io.outbox.capture.CaptureDialectFactory",
        "io.outbox.capture.internal.mysql, io.outbox.capture.CaptureDialectFactory"
    })
    void onlyOneFactoryUsesTheSqlOfADatabase(String databasePackage, String factory) {
        noClasses()
                .that()
                .resideOutsideOfPackage(databasePackage)
                .and()
                .doNotHaveFullyQualifiedName(factory)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(databasePackage)
                .check(PRODUCT);
        assertThat(PRODUCT.get(factory).getDirectDependenciesFromSelf())
                .anyMatch(dependency ->
                        dependency.getTargetClass().getPackageName().equals(databasePackage));
    }

    @Test
    void roundsAndTheirSchedulingRunNoSqlOfTheirOwn() {
        noClasses()
                .that()
                .resideInAnyPackage("io.outbox.jdbc.internal.relay", "io.outbox.jdbc.internal.delivery")
                .should()
                .dependOnClassesThat(assignableTo(Statement.class)
                        .or(assignableTo(JdbcOperations.class))
                        .or(simpleName("SqlExecutor")))
                .check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource({"io.outbox.jdbc, 25", "io.outbox.capture, 12"})
    void fewTypesArePublic(String module, int maxCount) {
        assertThat(PRODUCT.stream()
                        .filter(type -> type.getName().startsWith(module + ".")
                                && !type.getName().contains(".internal."))
                        .filter(type ->
                                type.isTopLevelClass() && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .map(JavaClass::getSimpleName))
                .isNotEmpty()
                .hasSizeLessThanOrEqualTo(maxCount);
    }

    /** Users implement or receive these two in the module's own package, and they use nothing else of the module. */
    @Test
    void packagesHaveNoCycle() {
        var leafTypes = belongToAnyOf(OutboxObserver.class, OutboxStatus.class);
        noClasses()
                .that(leafTypes)
                .should()
                .dependOnClassesThat(resideInAPackage("io.outbox.jdbc..").and(not(leafTypes)))
                .check(PRODUCT);
        slices().matching("io.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(alwaysTrue(), leafTypes)
                .check(PRODUCT);
    }
}
