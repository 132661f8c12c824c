import type { Family } from '../tool.ts';
import { type PageParts, pageTools } from './pages.ts';
import { webSearch } from './search.ts';
import { uploadFile } from './upload.ts';

export function webFamily(parts: PageParts): Family {
  const { webMarkdown, webCrawler } = pageTools(parts);
  return {
    name: 'Web',
    core: [webSearch(parts.settings), webMarkdown],
    rest: [webCrawler, uploadFile(parts.settings)],
  };
}
