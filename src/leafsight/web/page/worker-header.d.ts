// What `with_worker` in web/page_content.py puts at the top of worker.js.
declare const EDITION: string;
declare const FILES: string[];
declare const SERVER_FIRST: boolean;
