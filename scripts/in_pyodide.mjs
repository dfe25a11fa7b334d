// Run FOLDER/job.py in Pyodide, with that folder as the current one: node in_pyodide.mjs FOLDER
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/job", process.argv[2]);
try {
  pyodide.runPython("import os, sys; os.chdir('/job'); sys.path.insert(0, '/job'); import job");
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
