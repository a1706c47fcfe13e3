package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.services.Load;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

/** The web page in Chromium. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class WebPageIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static Browser browser;

    private final LocalStack stack;
    private final Caller admin;

    WebPageIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
    }

    @BeforeAll
    static void startChromium() throws IOException {
        browser = Browser.start();
    }

    @AfterAll
    static void stopChromium() {
        if (browser != null) {
            browser.close();
        }
    }

    @AfterEach
    void noScriptFailedAndNothingBrokeTheContentPolicy() {
        assertThat(browser.errors()).allMatch(error -> error.matches(".*/v1/.* status of 40[0134] .*"));
    }

    @Test
    void thePrintedLinkSignsInAndAJobIsSubmittedWatchedAndCancelledWithItsNameAsText(@TempDir Path folder)
            throws IOException {
        Path gate = folder.resolve("gate");
        open(stack.process().awaitOutput("Page: +(\\S+)\n"));
        browser.awaitText("#figures", "of 16");
        assertThat(browser.driver().getCurrentUrl()).doesNotContain("token");
        assertThat(stack.process().said()).doesNotContain(admin.token());

        browser.press("n");
        browser.fill("name", MARKUP);
        browser.fill("command", "echo '" + MARKUP + "'; " + Caller.until(gate) + "echo later; sleep 600");
        browser.fill("gpus", "16");
        browser.fill("timeLimit", "soon" + Keys.ENTER);
        browser.awaitText("form [role=alert]", "timeLimit");
        browser.fill("timeLimit", "10m" + Keys.ENTER);

        browser.awaitText("h1 + .state", "running");
        assertThat(browser.awaitText("h1", "img")).isEqualTo(MARKUP);
        assertThat(browser.awaitText(".log", "img")).contains(MARKUP).doesNotContain("later");
        Files.createFile(gate);
        browser.awaitText(".log", "later");
        String id = browser.find("#job-id").getText();
        assertNoImage();

        browser.press("2");
        browser.awaitText("tbody", MARKUP);
        assertNoImage();

        browser.press("1");
        browser.awaitText("#figures", "16 of 16");
        browser.find("canvas").sendKeys(Keys.ARROW_DOWN);
        browser.awaitText(".tip", MARKUP);
        assertNoImage();
        browser.press(Keys.ENTER);
        browser.awaitText("#job-id", id);

        browser.click("#cancel");
        browser.click("dialog .danger");
        browser.awaitText("h1 + .state", "cancelled");
        assertThat(admin.client().get(id).state()).isEqualTo(JobState.CANCELLED);

        browser.press("1");
        browser.awaitText("#figures", "0 of 16");
        browser.find("canvas").sendKeys(Keys.ARROW_DOWN);
        assertThat(browser.awaitText(".tip", MARKUP)).contains("cancelled");
    }

    @Test
    void aWrongTokenIsRefusedAndAViewerReadsAllButLogsAndCannotSubmit() {
        String id = admin.submit("echo private");
        admin.awaitEnd(id);
        open(admin.url() + "/#token=wrong");
        browser.awaitText("form [role=alert]", "not valid");
        browser.fill("token", admin.client().createToken("wall", Role.VIEWER) + Keys.ENTER);
        browser.awaitText("#figures", "of 16");

        browser.press("3");
        browser.awaitText("main", "service");
        browser.press("4");
        browser.awaitText("tbody", admin.client().hosts().get(0).name());
        browser.press("5");
        browser.awaitText("tbody", "admin");
        open(admin.url() + "/#/jobs/" + id);
        browser.awaitText("h1 + .state", "succeeded");
        browser.awaitText("main", "No permission");
        open(admin.url() + "/#/jobs/missing");
        browser.awaitText("main", "There is no job missing");

        browser.press("n");
        browser.fill("command", "true");
        browser.fill("name", "refused" + Keys.ENTER);
        browser.awaitText("form [role=alert]", "role viewer may not");

        browser.click("#sign-out");
        browser.driver().navigate().refresh();
        browser.awaitText("h1", "Sign in");
    }

    @Test
    void aPlannedReplicaIsDrawnAndLeadsToItsService() throws Exception {
        String service = """
        {"command": ["true"], "minReplicas": 0, "maxReplicas": 16, "requestsPerSecondPerReplica": 1}""";
        assertThat(admin.send("PUT", "/v1/services/later", service).statusCode())
                .isEqualTo(200);
        try (var backstage = new Backstage(stack)) {
            List<Double> load = IntStream.range(0, 24)
                    .mapToObj(step -> step < 2 ? 0.0 : 16.0)
                    .toList();
            Caller.patiently().until(() -> {
                Instant now = Instant.now();
                backstage.bus.send(new DemandForecast(
                        "default",
                        "later",
                        now.plusSeconds(3600),
                        Load.REQUESTS_PER_SECOND,
                        now,
                        Duration.ofMinutes(20),
                        load,
                        load,
                        true));
                return Caller.json(admin.get("/v1/grid"))
                                .at("/services/0/planned")
                                .size()
                        == 16;
            });
            open(admin.url() + "/#token=" + admin.token());
            browser.awaitText("#figures", "0 of 16");

            Caller.patiently().pollInSameThread().until(() -> {
                browser.find("canvas").sendKeys(Keys.ARROW_RIGHT);
                return browser.driver().findElements(By.cssSelector(".tip")).stream()
                        .anyMatch(tip -> tip.getText().contains("a planned replica"));
            });
            assertThat(browser.awaitText(".tip", "later"))
                    .contains("Should start")
                    .doesNotContain("later.0-", "NaN", "Infinity");
            browser.press(Keys.ENTER);
            browser.awaitText("h1", "later");
            browser.click("#sign-out");
        } finally {
            admin.send("DELETE", "/v1/services/later", "");
        }
    }

    private static void open(String url) {
        browser.driver().get(url);
    }

    private static void assertNoImage() {
        assertThat(browser.driver().findElements(By.cssSelector("main img"))).isEmpty();
    }
}
