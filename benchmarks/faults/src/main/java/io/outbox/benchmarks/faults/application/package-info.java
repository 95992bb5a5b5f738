/** The Spring Boot application that each writer and each relay runs. */
@NullMarked
package io.outbox.benchmarks.faults.application;

import org.jspecify.annotations.NullMarked;
