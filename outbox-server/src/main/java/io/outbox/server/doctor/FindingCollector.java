package io.outbox.server.doctor;

import io.outbox.server.doctor.Finding.Level;
import java.util.ArrayList;
import java.util.List;

/** Collects the findings of one check. */
final class FindingCollector {

    private final String check;
    private final List<Finding> findings = new ArrayList<>();

    FindingCollector(String check) {
        this.check = check;
    }

    void addProblem(String message, String fix) {
        findings.add(new Finding(check, Level.PROBLEM, message, fix));
    }

    void addWarning(String message, String fix) {
        findings.add(new Finding(check, Level.WARNING, message, fix));
    }

    void addSkipped(String reason) {
        findings.add(new Finding(check, Level.SKIPPED, reason, null));
    }

    /** Adds an {@code OK} finding if the check has no other finding. */
    void addOkIfEmpty(String message) {
        if (findings.isEmpty()) {
            findings.add(new Finding(check, Level.OK, message, null));
        }
    }

    List<Finding> getFindings() {
        return findings;
    }
}
