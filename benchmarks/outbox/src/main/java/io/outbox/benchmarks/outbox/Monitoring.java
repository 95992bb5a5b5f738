package io.outbox.benchmarks.outbox;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The registries that Actuator would provide. Spans are created and sampled with Boot's defaults, but not exported. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty("observed")
class Monitoring {
    @Bean
    MeterRegistry meters() {
        return new SimpleMeterRegistry();
    }

    @Bean
    ScheduledExecutorService scraper(MeterRegistry meters) {
        ScheduledExecutorService scraper = Executors.newSingleThreadScheduledExecutor();
        var _ = scraper.scheduleWithFixedDelay(
                () -> meters.getMeters().stream()
                        .map(Meter::measure)
                        .forEach(all -> all.forEach(one -> one.getValue())),
                1,
                1,
                TimeUnit.SECONDS);
        return scraper;
    }

    @Bean
    @ConditionalOnProperty(name = "observed", havingValue = "traces")
    ObservationRegistry observations(MeterRegistry meters) {
        var spans = SdkTracerProvider.builder()
                .setSampler(Sampler.parentBased(Sampler.traceIdRatioBased(0.1)))
                .build()
                .get("benchmark");
        var tracer = new OtelTracer(spans, new OtelCurrentTraceContext(), _ -> {});
        var propagator = new OtelPropagator(ContextPropagators.create(W3CTraceContextPropagator.getInstance()), spans);
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig()
                .observationHandler(new PropagatingSenderTracingObservationHandler<>(tracer, propagator))
                .observationHandler(new PropagatingReceiverTracingObservationHandler<>(tracer, propagator))
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());
        return registry;
    }
}
