// In place of highlight.js's own types, which would bring a browser's globals into the whole program.
declare const highlighter: {
  getLanguage(name: string): object | undefined;
  highlight(code: string, options: { language: string }): { value: string };
};
export default highlighter;
