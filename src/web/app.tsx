import { Compass } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Navigate, Route, Routes, useLocation } from "react-router";
import type { Status } from "../server/routes/web.ts";
import { SECOND_MS } from "../shared/time.ts";
import { REFRESH_MS, useApi } from "./api/use-api.ts";
import { AdvicePage } from "./pages/advice/advice.tsx";
import { AlertPage } from "./pages/alerts/alert.tsx";
import { AlertsPage } from "./pages/alerts/alerts.tsx";
import { ExperimentPage } from "./pages/experiments/experiment.tsx";
import { ExperimentsPage } from "./pages/experiments/experiments.tsx";
import { GroupPage } from "./pages/groups/group.tsx";
import { GroupsPage } from "./pages/groups/groups.tsx";
import { OverviewPage } from "./pages/overview/overview.tsx";
import { ReasoningPage } from "./pages/reasoning/reasoning.tsx";
import { ReleasePage } from "./pages/releases/release.tsx";
import { ReleasesPage } from "./pages/releases/releases.tsx";
import { RepairPage, RepairsPage } from "./pages/repairs/repairs.tsx";
import { SessionPage } from "./pages/sessions/session.tsx";
import { SessionsPage } from "./pages/sessions/sessions.tsx";
import { SetupPage } from "./pages/setup/setup.tsx";
import { SpendPage } from "./pages/spend/spend.tsx";
import { ToolPage } from "./pages/tool/tool.tsx";
import { CrashBoundary } from "./shell/crash-boundary.tsx";
import { Page } from "./shell/page.tsx";
import { Shell } from "./shell/shell.tsx";
import { SignIn } from "./shell/sign-in.tsx";
import { ViewLink } from "./ui/links.tsx";
import { Empty, Loaded } from "./ui/states.tsx";
import { StatusContext, useStatus } from "./view/view.ts";

/** Someone who has just sent a first event is watching for it. */
const FIRST_EVENT_POLL_MS = 2 * SECOND_MS;
/** The status takes milliseconds, so a service that needs this long for it is not working. */
const STATUS_TIMEOUT_MS = 15 * SECOND_MS;

export function App(): ReactNode {
  const [isEmpty, setEmpty] = useState(false);
  const status = useApi<Status>("status", {}, isEmpty ? FIRST_EVENT_POLL_MS : REFRESH_MS, STATUS_TIMEOUT_MS);
  const { pathname } = useLocation();
  if (isEmpty !== (status.data?.span === null)) setEmpty(!isEmpty);

  if (status.error && [401, 403].includes(status.error.status)) return <SignIn refusal={status.error.message} />;
  if (!status.data) {
    return (
      <main className="gate">
        <title>toolnines</title>
        <Loaded query={status}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <StatusContext value={status.data}>
      <Shell isCutOff={status.isError}>
        <CrashBoundary key={pathname}>
          <Pages />
        </CrashBoundary>
      </Shell>
    </StatusContext>
  );
}

function Pages(): ReactNode {
  const { span } = useStatus();
  return (
    <Routes>
      <Route index element={span ? <OverviewPage /> : <Navigate to="/setup" replace />} />
      <Route path="tools" element={<Navigate to="/" replace />} />
      <Route path="tools/:tool" element={<ToolPage />} />
      <Route path="alerts" element={<AlertsPage />} />
      <Route path="alerts/:id" element={<AlertPage />} />
      <Route path="releases" element={<ReleasesPage />} />
      <Route path="releases/:version" element={<ReleasePage />} />
      <Route path="groups" element={<GroupsPage />} />
      <Route path="groups/:id" element={<GroupPage />} />
      <Route path="repairs" element={<RepairsPage />} />
      <Route path="repairs/:id" element={<RepairPage />} />
      <Route path="sessions" element={<SessionsPage />} />
      <Route path="sessions/:id" element={<SessionPage />} />
      <Route path="reasoning" element={<ReasoningPage />} />
      <Route path="experiments" element={<ExperimentsPage />} />
      <Route path="experiments/:name" element={<ExperimentPage />} />
      <Route path="spend" element={<SpendPage />} />
      <Route path="advice" element={<AdvicePage />} />
      <Route path="setup" element={<SetupPage />} />
      <Route
        path="*"
        element={
          <Page title="Not found">
            <Empty icon={Compass} title="There is no such page">
              <ViewLink to="/">Go to the overview</ViewLink>
            </Empty>
          </Page>
        }
      />
    </Routes>
  );
}
