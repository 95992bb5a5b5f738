package io.outbox.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Replaces the relay with an {@link OutboxTester}, and adds the outbox to a slice such as {@code @DataJpaTest}. A
 * {@code @SpringBootTest} on H2 gets the tester without this annotation.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ImportAutoConfiguration
@Import(OutboxTestAutoConfiguration.EnabledMarker.class)
public @interface AutoConfigureOutbox {}
