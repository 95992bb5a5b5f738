package io.outbox.capture.internal.poll;

import io.outbox.capture.internal.catalog.Catalog;
import org.springframework.jdbc.core.JdbcTemplate;

/** A polled database and its dialects. */
public record SourceDatabase(JdbcTemplate jdbc, Catalog catalog, PollDialect dialect) {}
