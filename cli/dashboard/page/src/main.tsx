import { options, render, type JSX } from "preact";
import { useRoute } from "./route";
import { Run } from "./run";
import { RunsView } from "./runs";
import { openSource, type Source } from "./source";

function App({ source }: { source: Source }): JSX.Element {
  const route = useRoute();
  const run = source.isExport ? source.first : (route.run ?? source.first);
  if (run === null || (route.view === "runs" && !source.isExport)) return <RunsView source={source} />;
  return <Run key={run} source={source} route={route} run={run} />;
}

// Effects start the loading of data, which need not wait for an empty page to be painted.
options.requestAnimationFrame = (callback) => setTimeout(callback);
render(<App source={openSource()} />, document.getElementById("app") ?? document.body);
