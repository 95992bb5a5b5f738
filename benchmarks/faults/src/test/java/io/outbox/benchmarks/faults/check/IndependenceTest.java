package io.outbox.benchmarks.faults.check;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class IndependenceTest {
    @Test
    void theCheckerUsesOnlyTheJdkAndKafkasClient() {
        String own = Checker.class.getPackageName();

        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(own, "java..", "javax.sql", "org.apache.kafka..", "org.jspecify..")
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages(own));
    }
}
