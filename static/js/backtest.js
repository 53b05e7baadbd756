// Follows a backtest until it has ended.
import { refresh } from "./live-regions.js";

const PAUSE_MS = 400;
const backtest = document.getElementById("backtest");

while (backtest?.dataset.status === "running") {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  await refresh();
}
